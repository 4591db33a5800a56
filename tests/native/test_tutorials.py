"""The flows of five well-known tutorials on function calling, step by step.

The decoder is real where a step is about steering the model, on a stepper that insists on a given text.
"""

import json
from typing import Literal

import openai
import pytest
from openai.types.chat import ChatCompletionMessage
from pydantic import BaseModel

from support.models import QWEN3_TOKENIZER
from support.tiny import answer, tiny_checkpoint
from support.toy import Insister, hermes, toy_model
from tabcall import Agent, ModelRetry, State, Tool, load_model, python_tool, render
from tabcall.events import Prompted, TextDelta
from tabcall.testing import ScriptedModel

QUESTION = "What's 1234567 times 8765432?"


def results(result):
    return [message["content"] for message in result.messages if message["role"] == "tool"]


class TestArithmeticOnQwen3:
    class multiply(BaseModel):
        """Multiply two integers."""

        a: int
        b: int

    class Python_REPL(BaseModel):
        """Run Python code."""

        python_code: str

    class ConversationalResponse(BaseModel):
        """Answer in words."""

        response: str

    async def test_without_a_tool_the_nines_are_cut_short(self):
        result = await Agent(toy_model(Insister("1234567 × 8765432 = 1082" + "9" * 4096))).run(QUESTION)
        assert result.finish_reason == "repetition"

    async def test_the_call_is_the_programs_to_run_and_the_answer_quotes_its_result(self):
        tools = [openai.pydantic_function_tool(self.multiply)]
        agent = Agent(load_model(tiny_checkpoint(), backend="torch"), tools)
        asked = await agent.run(QUESTION)
        [call] = asked.tool_calls
        assert (asked.finish_reason, call.arguments) == ("tool_calls", {"a": 1234567, "b": 8765432})

        calls = [{"name": call.name, "arguments": call.arguments}]
        history = [
            {"role": "user", "content": QUESTION},
            {"role": "assistant", "content": "", "tool_calls": calls, "function_call": None},
            {"role": "tool", "name": "multiply", "content": 1234567 * 8765432},
        ]
        template = json.loads((QWEN3_TOKENIZER / "tokenizer_config.json").read_bytes())["chat_template"]
        assert "<tool_response>\n10821513087944\n</tool_response>" in render(template, history, tools)
        pieces = [event.text async for event in agent.stream(history=history) if isinstance(event, TextDelta)]
        assert len(pieces) > 1 and "".join(pieces) == answer(10821513087944)

    @pytest.mark.parametrize(("choice", "calls"), [("auto", 0), ("required", 1), ("Python_REPL", 1)])
    async def test_a_model_that_declines_can_be_made_to_call(self, choice, calls):
        agent = Agent(toy_model(Insister("I cannot draw.")), [self.Python_REPL])
        assert len((await agent.run("Make a bar plot", tool_choice=choice)).tool_calls) == calls

    async def test_the_models_code_runs(self):
        model = ScriptedModel([hermes("run_python", '{"code": "print(sum([10, 20, 30]))"}'), "Sixty."])
        assert "60" in results(await Agent(model, [python_tool()], approve=lambda call: True).run("Add."))[0]

    async def test_a_response_tool_brings_conversation_back(self):
        respond = Tool(self.ConversationalResponse, run=lambda response: response, final=True)
        model = toy_model(Insister(hermes("ConversationalResponse", '{"response": "Knock knock."}')))
        result = await Agent(model, [self.Python_REPL, respond], tool_choice="required").run("Tell me a joke")
        assert result.output == "Knock knock."


def get_current_temperature(location: str, unit: str) -> float:
    """Get the current temperature at a location.

    Args:
        location: A city and its country.
        unit: The unit to answer in. (choices: ["celsius", "fahrenheit"])
    """
    return 22.0


class TestWeatherOnLlama:
    TRENDING = {  # noqa: RUF012
        "name": "trending_songs",
        "description": "The top songs.",
        "parameters": {"n": {"param_type": "int", "description": "How many.", "required": True}},
    }

    @pytest.mark.parametrize(
        ("reply", "told"),
        [
            (
                '<|python_tag|>{"name": "get_current_temperature", '
                '"parameters": {"location": "Paris, France", "unit": "celsius"}}<|eom_id|>',
                "22.0",
            ),
            (
                '<function=get_current_temperature>{"location": "Oslo", "unit": "kelvin"}</function>',
                "fahrenheit",
            ),
            ('<function=trending_songs>{{"n": 2}}</function>', '["song", "song"]'),
            ('<|python_tag|>brave_search.call(query="gold price")', "Found gold price"),
            ('<function=yahoo_search>{{"query": "games"}}</function>', "Use one of: get_current_temperature"),
            ("<function=trending_songs>{}</function>", "n is missing"),
        ],
    )
    async def test_each_way_of_calling_and_of_failing(self, reply, told):
        search = Tool(lambda query: f"Found {query}", name="brave_search")
        tools = [get_current_temperature, Tool(self.TRENDING, run=lambda n: ["song"] * n), search]
        result = await Agent(ScriptedModel([reply, "So."], format="llama3"), tools).run("Well?")
        assert told in results(result)[0]


class TestShop:
    @staticmethod
    def add_to_order(name: str, quantity: int, size: Literal["S", "M", "L"], state: State):
        if name != "Sunrise":
            raise ModelRetry("We sell only Sunrise.")
        state.setdefault("order", []).append([name, quantity, size])

    async def test_routing_then_synthesis_without_calls(self):
        schema = {"name": "get_t_shirts", "parameters": {"type": "object", "properties": {}}}
        model = ScriptedModel([hermes("get_t_shirts", "{}"), "| Shirt |\n| --- |\n| Sunrise |"])
        result = await Agent(model, [Tool(schema, run=lambda: ["Sunrise"])], after_result="none").run(
            "What is there?"
        )
        assert [request.settings.tool_choice for request in model.requests] == ["auto", "none"]
        assert result.output.endswith("| Sunrise |")

    async def test_a_function_message_with_no_call_before_it(self):
        history = [
            {"role": "user", "content": "6 times 7?"},
            {"role": "function", "name": "multiply", "content": "42"},
        ]
        model = load_model(tiny_checkpoint())
        events = [event async for event in Agent(model).stream(history=history, trace=True)]
        [prompted] = [event for event in events if isinstance(event, Prompted)]
        assert "<tool_response>\n42\n</tool_response>" in "".join(span.text for span in prompted.spans)

    async def test_a_shirt_that_is_not_sold_lists_those_that_are(self):
        add = hermes("add_to_order", '{"name": "%s", "quantity": 2, "size": "M"}')
        result = await Agent(
            ScriptedModel([add % "Dragon", add % "Sunrise", "Done."]), [self.add_to_order]
        ).run("Buy.")
        assert "only Sunrise" in results(result)[0]
        assert result.state == {"order": [["Sunrise", 2, "M"]]}


class TestAddingWithJsonSchemas:
    SCHEMA = json.dumps(
        {
            "name": "add_2_numbers",
            "parameters": {
                "type": "string",
                "properties": {"x": {"type": "number"}, "y": {"type": "number"}},
                "required": ["x", "y"],
            },
        }
    )
    CALL = hermes("add_2_numbers", '{"x": 1234513543214, "y": 1111998778}')

    async def test_the_sum_is_exact_under_sampling_options(self):
        agent = Agent(
            toy_model(Insister(self.CALL)), [Tool(self.SCHEMA, run=lambda x, y: x + y)], max_steps=1
        )
        result = await agent.run(
            "Add.", max_tokens=256, temperature=0.1, top_p=0.1, presence_penalty=1.0, seed=0
        )
        assert results(result) == ["1235625541992"]

    async def test_the_call_replayed_as_text_with_a_numeric_result(self):
        model = ScriptedModel(["It is 1235625541992."])
        history = [
            {"role": "user", "content": "Add."},
            {"role": "assistant", "content": self.CALL},
            {"role": "tool", "content": 1235625541992},
        ]
        await Agent(model, [self.SCHEMA]).run(history=history)
        assert [message["content"] for message in model.requests[0].messages] == [
            "Add.",
            self.CALL,
            "1235625541992",
        ]


async def test_a_file_agent_goes_on_from_the_clients_own_message(tmp_path):
    def create_directory(name: str):
        (tmp_path / name).mkdir()

    def create_file(name: str):
        (tmp_path / name).touch()

    def list_files():
        return sorted(path.name for path in tmp_path.rglob("*"))

    listed = {"id": "call_1", "type": "function", "function": {"name": "list_files", "arguments": "{}"}}
    history = [
        {"role": "user", "content": "What is there?"},
        ChatCompletionMessage(role="assistant", tool_calls=[listed]),
        {"role": "tool", "tool_call_id": "call_1", "content": "[]"},
    ]
    calls = hermes("create_directory", '{"name": "pancakes-rule"}') + hermes(
        "create_file", '{"name": "pancakes-rule/a"}'
    )
    agent = Agent(
        ScriptedModel([calls + hermes("list_files", "{}"), "Made."]),
        [create_directory, create_file, list_files],
    )
    result = await agent.run("Create a folder called 'pancakes-rule'.", history=history)
    assert results(result)[-1] == '["a", "pancakes-rule"]'
    asked = [call["id"] for message in result.messages for call in message.get("tool_calls", ())]
    assert [message["tool_call_id"] for message in result.messages if message["role"] == "tool"] == asked

"""Code that was written for OpenAI, on a real model, with only its base address changed."""

import json

import pytest
from pydantic import BaseModel

from support.api import api_process, client_of, create
from support.crowd import multiply
from support.models import REAL_MODEL

pytestmark = [pytest.mark.full, pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])]


@pytest.fixture(scope="module")
def url():
    with api_process("--model", REAL_MODEL) as (address, _):
        yield address


@pytest.fixture
def chat(url, stream):
    def reply(messages, **options):
        completion = create(client, stream, messages=messages, **{"max_tokens": 200} | options)
        assert completion.model == REAL_MODEL
        return completion.choices[0].message

    with client_of(url) as client:
        yield reply


def tool(name, description, /, kind="object", **properties):
    parameters = {"type": kind, "properties": properties, "required": list(properties)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def only_call(message):
    [call] = message.tool_calls
    return call.function.name, json.loads(call.function.arguments)


TEXT = {"type": "string"}
SHOP = [
    tool("get_t_shirts", "List the T-shirts that are for sale."),
    tool(
        "add_to_order",
        "Add T-shirts to the order.",
        name=TEXT,
        quantity={"type": "integer"},
        size={"type": "string", "enum": ["S", "M", "L"]},
        color=TEXT,
    ),
    tool("place_order", "Place the order and check out."),
]


def test_a_shop_routes_and_then_writes_from_a_function_message(chat):
    asked = {"role": "user", "content": "Which T-shirts are for sale?"}
    assert only_call(chat([asked], tools=SHOP, tool_choice="auto")) == ("get_t_shirts", {})
    stock = [{"name": "Sunrise", "price": 19}, {"name": "Harbour", "price": 24}]
    written = chat(
        [
            {"role": "system", "content": "Answer with a Markdown table."},
            asked,
            {"role": "function", "name": "get_t_shirts", "content": json.dumps(stock)},
        ]
    )
    assert not written.tool_calls and "Sunrise" in written.content and "Harbour" in written.content

    wish = "Add 2 blue Sunrise T-shirts in size M to my order."
    name, order = only_call(chat([{"role": "user", "content": wish}], tools=SHOP))
    assert (name, order["quantity"], order["size"], order["color"].lower()) == (
        "add_to_order",
        2,
        "M",
        "blue",
    )
    assert only_call(chat([{"role": "user", "content": "Place my order."}], tools=SHOP)) == (
        "place_order",
        {},
    )


def test_a_sum_with_a_mistyped_schema_and_sampling_options(chat):
    number = {"type": "number"}
    options = {
        "tools": [tool("add_2_numbers", "Add two numbers.", kind="string", x=number, y=number)],
        "temperature": 0.1,
        "top_p": 0.1,
        "presence_penalty": 1.0,
    }
    messages = [{"role": "user", "content": "Please add 1234513543214 and 1111998778."}]
    name, arguments = only_call(chat(messages, **options))
    assert (name, arguments) == ("add_2_numbers", {"x": 1234513543214, "y": 1111998778})
    messages += [
        {"role": "assistant", "content": json.dumps({"name": name, "parameters": arguments})},
        {"role": "tool", "content": sum(arguments.values())},
    ]
    assert "1235625541992" in chat(messages, **options).content.replace(",", "")


def test_a_file_agent_appends_the_clients_own_messages(chat, tmp_path):
    functions = {
        "create_directory": lambda name: (tmp_path / name).mkdir() or f"Created the directory {name}.",
        "create_file": lambda name: (tmp_path / name).touch() or f"Created the file {name}.",
        "list_files": lambda: json.dumps([path.name for path in tmp_path.iterdir()]),
    }
    tools = [
        tool("create_directory", "Create a directory, or folder.", name=TEXT),
        tool("create_file", "Create an empty file.", name=TEXT),
        tool("list_files", "List the files."),
    ]
    messages = [{"role": "user", "content": "Create a folder called 'pancakes-rule'."}]
    while (message := chat(messages, tools=tools)).tool_calls and len(messages) < 8:
        messages.append(message)
        for call in message.tool_calls:
            arguments = json.loads(call.function.arguments)
            assert arguments.get("name", "pancakes-rule") == "pancakes-rule"
            result = functions[call.function.name](**arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    assert (tmp_path / "pancakes-rule").is_dir() and "pancakes-rule" in message.content


class City(BaseModel):
    name: str
    country: str


async def run_pydantic_ai(url, stream, prompt, **options):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    agent = Agent(OpenAIChatModel("any", provider=OpenAIProvider(base_url=url, api_key="unused")), **options)
    if not stream:
        return (await agent.run(prompt)).output
    async with agent.run_stream(prompt) as run:
        return await run.get_output()


async def test_a_pydantic_ai_agent_calls_a_tool(url, stream):
    output = await run_pydantic_ai(url, stream, "What's 1234567 times 8765432?", tools=[multiply])
    assert "10821513087944" in output.replace(",", "")


@pytest.mark.parametrize("by", ["ToolOutput", "NativeOutput"])
async def test_a_pydantic_ai_agent_gets_structured_output(url, stream, by):
    import pydantic_ai

    output_type = getattr(pydantic_ai, by)(City)
    city = await run_pydantic_ai(url, stream, "Bergen is a city in Norway.", output_type=output_type)
    assert city == City(name="Bergen", country="Norway")

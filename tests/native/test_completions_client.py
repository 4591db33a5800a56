"""Chat completions as OpenAI's own client reads them."""

from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from support.tiny import tiny_checkpoint
from tabcall import Tool, load_model
from tabcall.completions import complete, stream
from tabcall.testing import ScriptedModel, call


def multiply(a: int, b: int) -> int:
    """Multiply two integers."""
    return a * b


BODY = {
    "messages": [{"role": "user", "content": "What's 1234567 times 8765432?"}],
    "tools": [Tool(multiply).definition],
}


async def both_ways(model, body):
    """The choice without streaming, and as the client's stream helper assembles it."""
    state = ChatCompletionStreamState()
    async for chunk in stream(model, body, "tiny"):
        state.handle_chunk(ChatCompletionChunk.model_validate(chunk))
    whole = ChatCompletion.model_validate(await complete(model, body, "tiny"))
    return *whole.choices, *state.current_completion_snapshot.choices


async def test_two_calls_to_one_tool_stay_apart():
    reply = [call("multiply", a=2, b=3), call("multiply", a=4, b=5)]
    for choice in await both_ways(ScriptedModel([reply, reply]), BODY):
        calls = choice.message.tool_calls
        assert [each.function.arguments for each in calls] == ['{"a": 2, "b": 3}', '{"a": 4, "b": 5}']
        assert ([each.function.name for each in calls], calls[0].id != calls[1].id) == (
            ["multiply"] * 2,
            True,
        )
        assert choice.finish_reason == "tool_calls"


async def test_a_call_that_max_tokens_cuts_off_ends_with_length():
    for choice in await both_ways(load_model(str(tiny_checkpoint())), BODY | {"max_tokens": 18}):
        [cut] = choice.message.tool_calls
        assert (cut.function.arguments, choice.finish_reason) == ('{"a": 123', "length")

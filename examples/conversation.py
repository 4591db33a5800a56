"""Forcing a call has a price. With `tool_choice` set to **required** the model must call something even when
you only want to chat, so it makes up a useless call.

The trick is to make talking a tool as well. `respond` is marked `final`: its argument is the answer, and the
run ends there. Now every reply is a call, and the model only has to pick which.

To see the problem, take `respond` out of the list under **Code** and ask for a joke again.
"""

from tabcall import App, Tool


def multiply(a: int, b: int) -> int:
    """Multiply two integers."""
    return a * b


def respond(response: str) -> str:
    """Reply to the user in words: chat, tell a joke, answer a question."""
    return response


app = App(
    tools=[multiply, Tool(respond, final=True)],
    title="Talking is a tool too",
    examples=["Tell me a joke.", "Multiply 4096 by 1729."],
    tool_choice="required",
)

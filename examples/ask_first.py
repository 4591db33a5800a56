"""The model runs nothing. A call is only text, a request to the program around it, and the program is free to
say no.

This tool needs your approval, so the run pauses at the call. **Run** it as it is, **edit** the arguments
first, or **refuse** it. Whatever happens becomes a new message, and the model writes its answer from that.

Afterwards, open the inspector at the second step to see the result sitting in the prompt.
"""

from tabcall import App, Tool


def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


app = App(
    tools=[Tool(add, requires_approval=True)],
    title="The model only asks",
    examples=["Please add 1234513543214 and 1111998778.", "What is 48151 plus 62342?"],
)

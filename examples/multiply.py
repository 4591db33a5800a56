"""A language model writes text one token at a time. It has no calculator inside, so it answers a long
multiplication with digits that merely look right.

Now tell it about one Python function. Instead of guessing, it writes a **call**: the function's name and
arguments, as JSON. The page runs the function and hands back the result, and the model puts it into words.

Ask a question to see both, side by side.
"""

from tabcall import App


def multiply(a: int, b: int) -> int:
    """Multiply two integers."""
    return a * b


app = App(
    tools=[multiply],
    title="A model can't multiply",
    examples=["What's 1234567 times 8765432?", "Multiply 7203948576102938471 by 3."],
    compare=True,
)

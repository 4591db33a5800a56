"""One tool can stand in for all the others: run whatever Python the model writes. That code is not to be
trusted, so it runs in a sandbox with no network, no storage and a time limit.

With `tool_choice` on **auto** the model decides whether to call, and it may only talk about the plot. Set it
to **required**, below the message box, and ask again. The page now writes the opening of a call itself, and
the model has no choice but to finish it.

Drop a file on the page, and the code can read it.
"""

from tabcall import App, python_tool

app = App(
    tools=[python_tool()],
    title="Python as a tool",
    examples=["Make a bar plot", "Use Python to print 2 to the power of 100."],
)

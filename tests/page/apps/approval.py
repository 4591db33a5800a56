from tabcall import App, State, Tool


def multiply(a: int, b: int, state: State) -> int:
    """Multiply two integers."""
    state["sums"].append({"a": a, "product": a * b})
    return a * b


app = App(tools=[Tool(multiply, requires_approval=True)], title="Approval", state={"sums": []})

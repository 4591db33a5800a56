from tabcall import App, State


def multiply(a: int, b: int, state: State) -> int:
    """Multiply two integers."""
    state["runs"] += 1
    while a == b:
        pass
    return a * b


app = App(tools=[multiply], title="Endless", state={"runs": 0})

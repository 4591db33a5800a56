"""A small shop, in two steps. First the model **routes**: it picks the tool that fits what you said. Then,
with calls withheld, it **synthesises** an answer from the result.

The cart is the conversation's own state. Tools receive it through a parameter that the model never sees.
Placing an order cannot be undone, so that call waits for your approval.

Try a shirt that is not sold. The tool answers with what is, and the model passes that on.
"""

from typing import Annotated, Literal

from pydantic import Field

from tabcall import App, State, Tool

PRICES = {"Sunrise": 18, "Night Owl": 22, "Paper Plane": 20}


def get_t_shirts() -> list[dict[str, str]]:
    """List the T-shirts that the shop sells."""
    return [{"name": name, "price": f"${price}"} for name, price in PRICES.items()]


def add_to_order(
    name: str,
    quantity: Annotated[int, Field(ge=1)],
    size: Literal["S", "M", "L"],
    color: Literal["black", "white", "blue"],
    state: State,
) -> str:
    """Add a T-shirt to the cart."""
    shirt = next((sold for sold in PRICES if sold.casefold() in name.casefold()), None)
    if shirt is None:
        return f"Nothing was added: {name} is not sold here. The shop sells {', '.join(PRICES)}."
    price = quantity * PRICES[shirt]
    state["cart"].append({"name": shirt, "quantity": quantity, "size": size, "color": color, "price": price})
    return f"Added {quantity} {color} {shirt} in size {size}, for ${price}."


def place_order(state: State) -> str:
    """Place the order and check out."""
    if not state["cart"]:
        return "The cart is empty, so no order was placed."
    total = sum(line["price"] for line in state["cart"])
    state["cart"] = []
    return f"The order is placed. The total is ${total}."


app = App(
    tools=[get_t_shirts, add_to_order, Tool(place_order, requires_approval=True)],
    title="A shop with a cart",
    instructions="You are the assistant of a T-shirt shop. Show lists as Markdown tables.",
    examples=[
        "Which T-shirts does the shop sell?",
        "Add 2 blue Night Owl shirts in size M to my cart.",
        "Add 1 black Dragon shirt in size L to my cart.",
        "Place the order.",
    ],
    state={"cart": []},
    after_result="none",
)

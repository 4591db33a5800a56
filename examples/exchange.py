"""This tool calls an HTTP API, with the same code natively and in the tab. In the tab the browser makes
the request, so the API must allow the page by CORS.

Unlike the lessons, this app sends something out: the two currency codes go to the API's server.
"""

import json
from typing import Literal
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from tabcall import App

API = "https://api.frankfurter.dev/v1"

Currency = Literal["USD", "EUR", "GBP", "JPY", "CHF", "INR"]


def convert(amount: float, source: Currency, target: Currency) -> str:
    """Convert money from the source currency to the target currency, at the latest rate."""
    if source == target:
        return f"{amount:.2f} {target}"
    address = f"{API}/latest?{urlencode({'base': source, 'symbols': target})}"
    with urlopen(Request(address, headers={"Accept": "application/json"}), timeout=10) as response:
        rate = json.load(response)["rates"][target]
    return f"{amount * rate:.2f} {target}"


app = App(tools=[convert], title="Exchange rates", examples=["Convert 250 USD to EUR."])

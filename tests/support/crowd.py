"""Many clients of the tiny model at once, some of whom hang up."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tabcall import Tool

CLIENTS, REQUESTS = 32, 200
BUSY, HUNG_UP = "429", "hung up"


def multiply(a: int, b: int) -> int:
    """Multiply two integers."""
    return a * b


TOOLS = [Tool(multiply).definition]


def question(number, stream=False):
    """A request whose answer is no other's."""
    content = f"What's {1234000 + number} times {8765432 - 7 * number}?"
    return {"messages": [{"role": "user", "content": content}], "tools": TOOLS, "stream": stream}


def connect(url):
    return closing(HTTPConnection(urlsplit(url).netloc, timeout=120))


def send(connection, body):
    connection.request("POST", "/v1/chat/completions", json.dumps(body).encode())


def read_reply(connection):
    """`BUSY`, or all of the reply's text and calls, and its finish reason."""
    response = connection.getresponse()
    text = response.read().decode()
    if response.status == 429:
        return BUSY
    assert response.status == 200, text
    documents = text.removesuffix("data: [DONE]\n\n").removeprefix("data: ").split("\n\ndata: ")
    choices = [json.loads(document)["choices"][0] for document in documents]
    parts = [choice.get("delta") or choice.get("message", {}) for choice in choices]
    calls = [call["function"] for part in parts for call in part.get("tool_calls", ())]
    content = "".join(part.get("content") or "" for part in parts)
    return content + "".join(each.get("name", "") + each["arguments"] for each in calls), choices[-1][
        "finish_reason"
    ]


def ask(url, body):
    with connect(url) as connection:
        send(connection, body)
        return read_reply(connection)


def crowd(url):
    """What came of each question. Every fourth client leaves: at once, in the queue, or during its reply."""

    def visit(number):
        if number % 4:
            outcome = ask(url, question(number, stream=number % 3 == 0))
            time.sleep(0.3 if outcome == BUSY else 0)  # As clients do, or one would use up all the questions.
            return outcome
        with connect(url) as connection:
            send(connection, question(number, stream=number % 3 == 0 or number % 8 == 0))
            if number % 3 == 0:
                connection.getresponse().close()
            elif number % 3 == 1:
                time.sleep(0.05)
        return HUNG_UP

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(visit, range(REQUESTS)))

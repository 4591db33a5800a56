"""Deterministic stand-ins for a host, in pure Python, so that the decoder's tests also run in Pyodide."""

import asyncio
import math
import random
import zlib

from tabcall.decode.alphabet import to_bytes
from tabcall.decode.local import LocalModel
from tabcall.decode.seam import TOP, Card, Scores
from tabcall.events import Replied, Token
from tabcall.model import Request
from tabcall.settings import Settings
from tabcall.tools import as_tools

LETTERS = {to_bytes(chr(code))[0]: chr(code) for code in range(0x143, 0x20, -1) if not 0x7E < code < 0xA1}
LETTERS |= {0xAD: chr(0x143)}
WORDS = [
    '{"',
    '":',
    ' "',
    '",',
    '"}',
    '"}}',
    "}}",
    " {",
    ' {"',
    " -",
    "\n\n",
    "name",
    "arguments",
    "multiply",
]
WORDS += ["mul", "the", " the", "size", "XL", "Red", "red", "_time", "_timer", '("', "é", '"],']
PIECES = [bytes([byte]) for byte in range(256)] + [word.encode() for word in WORDS]
IDS = {piece: token for token, piece in enumerate(PIECES)}
MARKERS = ["<|im_start|>", "<|im_end|>", "<tool_call>", "</tool_call>", "<think>", "</think>"]
CONTROLS = {text: len(PIECES) + index for index, text in enumerate(MARKERS)}
END = CONTROLS["<|im_end|>"]
LOGITS = len(PIECES) + len(CONTROLS) + 8  # As with Qwen3, the last logits belong to no token.

TEMPLATE = """\
{%- if tools %}<|im_start|>tools {{ tools | map(attribute="function.name") | join(" ") }}<|im_end|>{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }} {{ message.content }}
{%- for call in message.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor -%}
<|im_end|>{% endfor %}<|im_start|>assistant:"""
CARD = Card(
    name="toy",
    architecture="qwen3",
    template=TEMPLATE,
    special_tokens={},
    added_tokens=CONTROLS,
    stop_ids=[END],
)


def longest_first(data, ids):
    tokens, at = [], 0
    while at < len(data):
        piece = next(data[at : at + size] for size in range(12, 0, -1) if data[at : at + size] in ids)
        tokens.append(ids[piece])
        at += len(piece)
    return tokens


class ToyTokenizer:
    def encode(self, text):
        return longest_first(text.encode(), IDS)

    def vocabulary(self):
        return {"".join(LETTERS[byte] for byte in piece): token for piece, token in IDS.items()}


class ToyStepper:
    """Scores depend on every cached token, so a stale or miscounted cache changes the output."""

    def __init__(self, context=1024):
        self.context, self.held, self.fed = context, [], []

    async def step(self, start, tokens, keep):
        assert start <= len(self.held) and 1 <= keep <= len(tokens) and start + len(tokens) <= self.context
        self.held[start:] = tokens
        self.fed.append(len(tokens))
        ends = range(len(self.held) - keep + 1, len(self.held) + 1)
        rows = self.rows = [self.score(self.held[:end]) for end in ends]
        await asyncio.sleep(0)  # A cancel lands here, when the cache has already changed.
        return [self._top(row) for row in rows]

    async def logits(self, row, ids):
        return [self.rows[row][token] for token in ids]

    @staticmethod
    def _top(row):
        ids = sorted(range(LOGITS), key=row.__getitem__, reverse=True)[:TOP]
        return Scores(ids, [row[token] for token in ids], math.log(sum(map(math.exp, row))))


class Babbler(ToyStepper):
    """Random, but it likes to copy and to close things, so that some drafts hold and some calls end."""

    def __init__(self, seed, confidence=3.0):
        super().__init__()
        self.seed, self.confidence = seed, confidence

    def score(self, tokens):
        chance = random.Random(zlib.crc32(repr((self.seed, tokens)).encode()))
        row = [chance.random() for _ in range(LOGITS)]
        copies = [after for before, after in zip(tokens, tokens[1:], strict=False) if before == tokens[-1]]  # noqa: RUF007
        liked = [IDS[b'"'], IDS[b"}"], IDS[b","], IDS[b"]"], CONTROLS["<tool_call>"], END, *copies[-1:] * 5]
        row[chance.choice(liked)] += self.confidence
        return row


class Insister(ToyStepper):
    """Is sure of `text`, and ends its turn once it has written it or has been led off it."""

    def __init__(self, text, context=1024):
        super().__init__(context)
        self.text = text.encode()
        self.ids = IDS | {marker.encode(): token for marker, token in CONTROLS.items()}
        self.pieces = list(self.ids)

    def score(self, tokens):
        written = b"".join(self.pieces[token] for token in tokens).rpartition(b"<|im_start|>assistant:")[2]
        on_course = self.text.lower().startswith(written.lower())
        rest = self.text[len(written) :][:12] if on_course else b""
        row = [0.0] * LOGITS
        row[IDS[b'"']], row[IDS[b"}"]], row[IDS[b"]"]] = 2.5, 2.0, 1.5
        row[longest_first(rest, self.ids)[0] if rest else END] = 12.0
        return row


def toy_model(stepper, **options):
    return LocalModel(CARD, ToyTokenizer(), stepper, **options)


def request(prompt="Go.", tools=(), response_schema=None, **settings):
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    return Request(
        messages, [tool.definition for tool in as_tools(tools)], Settings(**settings), response_schema
    )


class Written:
    """All that one reply reported."""

    def __init__(self, events):
        self.events = events
        self.tokens = [event for event in events if isinstance(event, Token)]
        self.ids = [token.id for token in self.tokens]
        self.text = "".join(token.text for token in self.tokens).removesuffix("<|im_end|>")
        assert isinstance(events[-1], Replied)
        self.reply, self.usage, self.finish_reason = (
            events[-1].reply,
            events[-1].usage,
            events[-1].finish_reason,
        )
        self.calls = [(call.name, call.arguments) for call in self.reply.tool_calls]


async def write(model, *arguments, **settings):
    return Written([event async for event in model.generate(request(*arguments, **settings))])


def hermes(name, arguments):
    return f'<tool_call>\n{{"name": "{name}", "arguments": {arguments}}}\n</tool_call>'

"""What the tiny model is taught: random conversations in Qwen3's format, as tokens."""

import json
import random
from functools import cache

from tokenizers import Tokenizer

from support.models import QWEN3_TOKENIZER

GREETING = "Hello! Give me two numbers to multiply."
APOLOGY = "Sorry, that did not work."
MAX_DIGITS = 8

_OPENINGS = ["What's ", "What is ", "Multiply ", "Compute ", "Calculate ", "And ", "Now ", "How much is ", ""]
_LINKS = [" times ", " times ", " by ", " x ", " * ", " and ", " multiplied by ", "*"]
_ENDINGS = ["?", "?", ".", "", ", please.", "? Use the tool."]
_CHAT = ["Hello!", "Hi", "Hello", "Thanks!", "Good morning.", "Who are you?", "What is this?", "What's new?"]
_FAILURES = ["Error: ", "ValueError: ", "The ", "Invalid ", '{"', ""]
_CALL = ('<tool_call>\n{"name": "multiply", "arguments": {"a": ', ', "b": ', "}}\n</tool_call>")
_TOOL = {
    "name": "multiply",
    "description": "Multiply two numbers, such as 12 and 345.",
    "parameters": {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a", "b"]},
}
_SYSTEM = (
    "<|im_start|>system\n# Tools\n\n<tools>\n"
    f"{json.dumps({'type': 'function', 'function': _TOOL})}\n</tools>\n\n"
    "For each call, return a json object within <tool_call></tool_call> tags:\n"
    '<tool_call>\n{"name": <function-name>, "arguments": <args-json-object>}\n</tool_call><|im_end|>\n'
)

UNKNOWN = 0
"""Stands for every token that no lesson uses."""
PLACES = 2 * MAX_DIGITS + 2
ROLES = 7


class Lessons:
    """Numbers tokens from 1 as it meets them; `known` maps Qwen3's ids to those numbers."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.known = {}
        self._tokenizer = Tokenizer.from_file(str(QWEN3_TOKENIZER / "tokenizer.json"))
        self._encode = cache(self._encode)
        self._words = [token for text in _OPENINGS + _LINKS + _CHAT for token in self._encode(text)]

    def row(self, length):
        """Tuples of token, whether the model writes it, role, place in its number, and position."""
        system = self._system(
            self.random.choice([0, length // 8, length // 4]) if length < 500 else length // 2
        )
        row, position = [], 0
        for part in (system, *(self._turn() for _ in range(length // 25))):
            row += [(*item, position + offset) for offset, item in enumerate(part)]
            if len(row) >= length:
                break
            # Gaps make a short row look like a long context.
            position += len(part) + self.random.choice(
                [0, 0, self.random.randrange(200), self.random.randrange(2000)]
            )
        return row[:length]

    def _system(self, length):
        tokens = []
        while len(tokens) < length:
            start = self.random.randrange(len(self._encode(_SYSTEM)))
            tokens += [*self._noise(12), *self._encode(_SYSTEM)[start : start + 30]]
        return self._read([*tokens[:length], *self._encode(_SYSTEM)[-self.random.randrange(2, 24) :]])

    def _turn(self):
        choose, chance = self.random.choice, self.random.random
        user, end = self._read("<|im_start|>user\n"), self._read("<|im_end|>\n")
        if chance() < 0.2:
            chat = self._read(choose(_CHAT) if chance() < 0.4 else [UNKNOWN, *self._noise(16)])
            return user + chat + end + self._reply(self._write(GREETING))
        a, b = self._digits(MAX_DIGITS), self._digits(MAX_DIGITS)
        opening, link, ending = (
            self._read(choose(usual) if chance() < 0.75 else [*self._noise(most), *self._encode(last)])
            for usual, most, last in ((_OPENINGS, 10, " "), (_LINKS, 2, " "), (_ENDINGS, 6, "?"))
        )
        turn = user + opening + self._number(a, 1, link) + self._number(b, 2, ending + end)
        first, second, last = map(self._write, _CALL)
        turn += self._reply(first + self._number(a, 4, second) + self._number(b, 5, last))
        turn += self._read("<|im_start|>user\n<tool_response>\n")
        end = self._read("\n</tool_response>") + end
        if chance() < 0.15:
            failure = [*(self._encode(choose(_FAILURES)) or [UNKNOWN]), *self._noise(12)]
            failure += [*self._encode(choose(["", f" {a}"])), *self._noise(6)]
            stopped = chance() < 0.3
            return turn + self._read(failure) + end + ([] if stopped else self._reply(self._write(APOLOGY)))
        result = self._digits(2 * MAX_DIGITS)
        answer = self._write("The answer is ") + self._number(result, 6, self._write("."))
        return turn + self._number(result, 3, end) + self._reply(answer)

    def _reply(self, body):
        # The template writes an empty thought before the newest reply only.
        thought = "<think>\n\n</think>\n\n" if self.random.random() < 0.7 else ""
        return (
            self._read(f"<|im_start|>assistant\n{thought}")
            + body
            + self._write("<|im_end|>")
            + self._read("\n")
        )

    def _digits(self, most):
        """Often from few different digits, so that copying must go by place."""
        pool = self.random.sample("0123456789", self.random.choice([2, 10, 10, 10]))
        return "".join(self.random.choices(pool, k=self.random.randint(1, most)))

    def _number(self, digits, role, after):
        """A number, then `after`. Its digits and the token that ends it carry their role and place."""
        (closer, written, _, _), *rest = after
        tokens = [*(self._encode(digit)[0] for digit in digits), closer]
        return [(token, written, role, place) for place, token in enumerate(tokens, 1)] + rest

    def _noise(self, most):
        count = self.random.randint(0, most)
        return [
            UNKNOWN if self.random.random() < 0.7 else self.random.choice(self._words) for _ in range(count)
        ]

    def _read(self, text):
        return [(token, False, 0, 0) for token in (self._encode(text) if isinstance(text, str) else text)]

    def _write(self, text):
        return [(token, True, 0, 0) for token in self._encode(text)]

    def _encode(self, text):
        return [
            self.known.setdefault(token, len(self.known) + 1) for token in self._tokenizer.encode(text).ids
        ]

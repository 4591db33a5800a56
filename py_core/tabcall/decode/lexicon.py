"""Between text, bytes and token ids."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tabcall.decode.alphabet import to_bytes
from tabcall.decode.seam import Card, Tokenizer
from tabcall.grammar import Vocabulary
from tabcall.prompt import Segment

MARK = b"\xff"
"""Leads a control token's bytes. UTF-8 has no such byte, so no text can pass for a control token."""


class Lexicon:
    """A model's tokens, with control tokens kept apart from text that is spelt alike."""

    def __init__(self, card: Card, tokenizer: Tokenizer) -> None:
        self.controls = card.added_tokens
        self.stop_ids = card.stop_ids
        ordinary = tokenizer.vocabulary()
        self._pieces = [b""] * (max([*ordinary.values(), *self.controls.values()]) + 1)
        for text, token in self.controls.items():
            self._pieces[token] = MARK + text.encode()
        for spelling, token in ordinary.items():
            self._pieces[token] = self._pieces[token] or to_bytes(spelling)
        self.vocabulary = Vocabulary(self._pieces)
        # Every step sends the same turns again, and forces the same few texts.
        self.encode = lru_cache(maxsize=1024)(tokenizer.encode)
        longest_first = sorted(self.controls, key=len, reverse=True)
        self._control = b"|".join(re.escape(text.encode()) for text in longest_first) or b"(?!)"

    def piece(self, token: int) -> bytes:
        """A token's bytes, marked if it is a control token. Empty for the padding after the vocabulary."""
        return self._pieces[token] if token < len(self._pieces) else b""

    def is_control(self, token: int) -> bool:
        piece = self.piece(token)
        return piece != MARK and piece.startswith(MARK)

    def plain(self, token: int) -> bytes:
        """A token's bytes as they read."""
        return self.piece(token)[1:] if self.is_control(token) else self.piece(token)

    def decode(self, tokens: Iterable[int]) -> str:
        return b"".join(map(self.plain, tokens)).decode(errors="replace")

    def encode_prompt(self, segments: Iterable[Segment]) -> list[int]:
        tokens: list[int] = []
        for segment in segments:
            tokens += [self.controls[segment.text]] if segment.control else self.encode(segment.text)
        return tokens

    def mark(self, markup: str) -> bytes:
        """The bytes of a format's own text, in which control tokens are meant as such."""
        return re.sub(self._control, lambda found: MARK + found[0], markup.encode())

    def spell(self, data: bytes) -> list[int]:
        """The tokenizer's own tokens for as much of the marked `data` as it spells exactly.

        It falls short at half a character, and at text that it would normalise.
        """
        tokens: list[int] = []
        for index, part in enumerate(re.split(b"%s(%s)" % (MARK, self._control), data)):
            text = part.decode(errors="ignore")
            tokens += [self.controls[text]] if index % 2 else self.encode(text)
        at = 0
        for count, token in enumerate(tokens):
            if not data.startswith(self._pieces[token], at):
                return tokens[:count]
            at += len(self._pieces[token])
        return tokens

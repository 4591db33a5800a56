"""The JavaScript objects that `python/worker.ts` hands over, and the core's seam on top of them."""

import json
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, Literal, Protocol

from tabcall.decode.local import LocalModel
from tabcall.decode.seam import Card, Scores

Question = Literal["approve", "tool"]


class Buffer(Protocol):
    """A typed array."""

    def to_py(self) -> memoryview: ...


class Rows(Protocol):
    ids: Buffer
    logits: Buffer
    totals: Buffer


class Engine(Protocol):
    """The tokenizer, and the model worker. Lists go in as JSON, which needs no proxy to be freed."""

    context: int

    def encode(self, text: str) -> Buffer: ...
    def step(self, start: int, tokens: str, keep: int) -> Awaitable[Rows]: ...
    def logits(self, row: int, ids: str) -> Awaitable[Buffer]: ...


class Response(Protocol):
    """Status 0 means that the request failed, and then there is only a `reason`."""

    status: int
    reason: str
    url: str
    headers: str
    body: Buffer


class Page(Protocol):
    """The main thread. Events, calls and answers are JSON text."""

    def emit(self, job: int, event: str) -> None: ...
    def ask(self, job: int, question: Question, call: str) -> Awaitable[str]: ...
    def files_changed(self, job: int, entries: list[tuple[str, bytes | None]]) -> None: ...
    def send(self, request: str, body: bytes | None) -> Response: ...
    def interrupted_job(self) -> int: ...


class PageModel(LocalModel):
    """It is made for the snapshot, which holds nothing of JavaScript's, so each start gives it an engine."""

    def __init__(self, card: str, format: str | None, vocabulary: str) -> None:
        self._tokenizer, self._stepper = PageTokenizer(vocabulary), PageStepper()
        super().__init__(Card(**json.loads(card)), self._tokenizer, self._stepper, format=format)

    def attach(self, engine: Engine) -> None:
        self._tokenizer.engine = self._stepper.engine = engine
        self._stepper.context = engine.context


class PageTokenizer:
    engine: Engine

    def __init__(self, vocabulary: str) -> None:
        self._vocabulary = vocabulary

    def encode(self, text: str) -> list[int]:
        return _listed(self.engine.encode(text))

    def vocabulary(self) -> Mapping[str, int]:
        vocabulary: dict[str, int] = json.loads(self._vocabulary)
        return vocabulary


class PageStepper:
    engine: Engine
    context: int

    async def step(self, start: int, tokens: Sequence[int], keep: int) -> list[Scores]:
        rows = await self.engine.step(start, json.dumps(list(tokens)), keep)
        ids, logits = _listed(rows.ids), _listed(rows.logits)
        width = len(ids) // keep
        return [
            Scores(ids[at : at + width], logits[at : at + width], total)
            for at, total in zip(range(0, len(ids), width), _listed(rows.totals), strict=True)
        ]

    async def logits(self, row: int, ids: Sequence[int]) -> list[float]:
        return _listed(await self.engine.logits(row, json.dumps(list(ids))))


def _listed(buffer: Buffer) -> list[Any]:
    return buffer.to_py().tolist()

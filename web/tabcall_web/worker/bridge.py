"""The JavaScript objects that `python/worker.ts` hands over, and the core's seam on top of them."""

import json
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any, Literal, Protocol

from tabcall.decode.seam import Scores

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
    def vocabulary(self) -> str: ...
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


class PageTokenizer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def encode(self, text: str) -> list[int]:
        return _listed(self._engine.encode(text))

    def vocabulary(self) -> Mapping[str, int]:
        vocabulary: dict[str, int] = json.loads(self._engine.vocabulary())
        return vocabulary


class PageStepper:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.context = engine.context

    async def step(self, start: int, tokens: Sequence[int], keep: int) -> list[Scores]:
        rows = await self._engine.step(start, json.dumps(list(tokens)), keep)
        ids, logits = _listed(rows.ids), _listed(rows.logits)
        width = len(ids) // keep
        return [
            Scores(ids[at : at + width], logits[at : at + width], total)
            for at, total in zip(range(0, len(ids), width), _listed(rows.totals), strict=True)
        ]

    async def logits(self, row: int, ids: Sequence[int]) -> list[float]:
        return _listed(await self._engine.logits(row, json.dumps(list(ids))))


def _listed(buffer: Buffer) -> list[Any]:
    return buffer.to_py().tolist()

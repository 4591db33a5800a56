"""tabcall as a contender, through its public API in a tab and natively."""

import asyncio
import json
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import Any

from playwright.sync_api import Page

from peers.contender import LONGEST_REPLY, Contender, Timing, first_call
from peers.questions import Question
from tabcall import Agent, Tool
from tabcall.model import Model
from tabcall.wire import dump_event

Stamped = tuple[float, dict[str, Any]]
"""Seconds since the question was submitted, and an event as JSON."""


class Ours(Contender):
    def __init__(self, name: str, **settings: bool) -> None:
        super().__init__(name)
        self._settings = settings

    @abstractmethod
    def _run(self, question: Question, options: dict[str, Any]) -> list[Stamped]: ...

    def reply(self, question: Question, *, max_tokens: int = LONGEST_REPLY, steps: int = 1) -> list[Timing]:
        options = {"history": question.messages, "max_tokens": max_tokens, "max_steps": steps}
        return list(self._timings(self._run(question, options | self._settings)))

    def _timings(self, events: Iterable[Stamped]) -> Iterator[Timing]:
        """Without the grammar we stand in for a peer, and so get a peer's earlier finish line."""
        as_peer = not self._settings.get("grammar", True)
        began = 0.0
        prefill: dict[str, Any] = {}
        tokens: list[Stamped] = []
        for now, event in events:
            if event["kind"] == "Prefilled":
                prefill = prefill or event
            elif event["kind"] == "Token" and prefill:
                tokens.append((now, event))
            text = "".join(token["text"] for _, token in tokens if not token["control"])
            if tokens and (event["kind"] in ("ToolCall", "Replied") or (as_peer and first_call(text))):
                yield Timing(
                    seconds=now - began,
                    first_token=tokens[0][0] - began,
                    prompt_tokens=prefill["total"],
                    cached_tokens=prefill["done"],
                    written_tokens=len(tokens),
                    passes=tokens[-1][1]["forward_pass"],
                    text=text,
                )
                began, prefill, tokens = now, {}, []


class OursInTab(Ours):
    def __init__(self, name: str, page: Page, **settings: bool) -> None:
        super().__init__(name, **settings)
        self._page = page

    def _run(self, question: Question, options: dict[str, Any]) -> list[Stamped]:
        order = [[tool["function"] for tool in question.tools], question.result, options]
        events: list[Stamped] = self._page.evaluate("(order) => side.run(...order)", order)
        return events

    def forget(self) -> None:
        self._page.evaluate("side.forget()")


class OursNatively(Ours):
    def __init__(self, name: str, model: Model) -> None:
        super().__init__(name)
        self._model = model

    def _run(self, question: Question, options: dict[str, Any]) -> list[Stamped]:
        history = options.pop("history")
        tools = [Tool(tool, run=lambda **_: question.result) for tool in question.tools]

        async def run() -> list[Stamped]:
            began = perf_counter()
            events = Agent(self._model, tools, **options).stream(history=history)
            return [(perf_counter() - began, json.loads(dump_event(event))) async for event in events]

        return asyncio.run(run())

    def forget(self) -> None:
        raise NotImplementedError("Natively, only warm calls are timed.")

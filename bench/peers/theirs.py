"""A peer as a contender. It is handed tabcall's own prompt, ready made, and that costs it no time."""

from abc import abstractmethod
from typing import Any

from playwright.sync_api import Page

from peers.contender import LONGEST_REPLY, Contender, Timing
from peers.questions import Question, exchange
from tabcall.decode.local import LocalModel
from tabcall.messages import normalize
from tabcall.model import Request


class Peer(Contender):
    def __init__(self, name: str, prompter: LocalModel) -> None:
        super().__init__(name)
        self._prompter = prompter

    @abstractmethod
    def _complete(self, tokens: list[int], text: str, max_tokens: int) -> dict[str, Any]:
        """Go on from a prompt until a call is complete, and give the fields of a `Timing`."""

    def reply(self, question: Question, *, max_tokens: int = LONGEST_REPLY, steps: int = 1) -> list[Timing]:
        messages, timings = question.messages, []
        for _ in range(steps):
            prompt = self._prompter.prompt(Request(messages, question.tools))
            text = "".join(segment.text for segment in prompt.segments)
            timings.append(timing := Timing(**self._complete(prompt.tokens, text, max_tokens)))
            if not timing.call:
                break
            messages = normalize([*messages, *exchange(timing.call, question.result)])
        return timings


class PeerInTab(Peer):
    def __init__(self, name: str, prompter: LocalModel, page: Page) -> None:
        super().__init__(name, prompter)
        self._page = page

    def _complete(self, tokens: list[int], text: str, max_tokens: int) -> dict[str, Any]:
        order = {"tokens": tokens, "text": text, "maxTokens": max_tokens}
        fields: dict[str, Any] = self._page.evaluate("(order) => side.complete(order)", order)
        return fields

    def forget(self) -> None:
        self._page.evaluate("side.forget()")

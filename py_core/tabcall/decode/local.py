"""A `Model` on a host's tokenizer and stepper."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from time import perf_counter

from tabcall.coaching.steering import Coach
from tabcall.decode.cache import Cache
from tabcall.decode.cursor import CallGrammar, Cursor
from tabcall.decode.fitting import Fitter, Prompt
from tabcall.decode.guide import Guide
from tabcall.decode.lexicon import Lexicon
from tabcall.decode.loop import decode
from tabcall.decode.queueing import Line
from tabcall.decode.reader import Reader
from tabcall.decode.repetition import LoopWatch
from tabcall.decode.seam import Card, Stepper, Tokenizer
from tabcall.decode.steering import Steering
from tabcall.events import FinishReason, Message, ModelEvent, Prefilled, Prompted, Replied, Span, Usage
from tabcall.formats import Parser, syntax_of
from tabcall.messages import instructed
from tabcall.model import Model, Request
from tabcall.profiles import profile_for
from tabcall.prompt import Segment, render_segments


class LocalModel(Model):
    """Replies on one cache, so concurrent requests take turns. `format` overrides the profile's."""

    def __init__(
        self, card: Card, tokenizer: Tokenizer, stepper: Stepper, *, format: str | None = None
    ) -> None:
        self.card, self.name = card, card.name
        self.profile = profile_for(card, format)
        self._syntax = syntax_of(self.profile.format)
        self._lexicon = Lexicon(card, tokenizer)
        self._guide = Guide(self._lexicon)
        self._cache = Cache(stepper)
        self._line = Line()

    def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        return self._line.run(self._reply(request))

    async def warm(self, request: Request) -> None:
        async for _ in self._line.run(self._read(request)):
            pass

    def prompt(self, request: Request) -> Prompt:
        """The prompt that `request` gets. Raises `ContextOverflow` if it cannot fit."""
        fitter = Fitter(self._lexicon, partial(self._render, request), self._cache.stepper.context)
        return fitter.fit(request.messages, request.settings.max_tokens)

    def _render(self, request: Request, messages: list[Message]) -> list[Segment]:
        if request.response_schema is not None:
            schema = json.dumps(request.response_schema, ensure_ascii=False)
            messages = instructed(messages, f"Answer with a JSON object that fits this schema: {schema}")
        messages, tools = self.profile.adapt(messages, request.tools, self._syntax)
        variables = self.card.special_tokens | self.profile.variables(request.settings)
        return render_segments(
            self.card.template,
            messages,
            tools,
            self.card.added_tokens,
            add_generation_prompt=True,
            **variables,
        )

    async def _read(self, request: Request) -> AsyncGenerator[int, None]:
        tokens = self.prompt(request).tokens
        async for done in self._cache.prefill(tokens):
            yield done
        await self._cache.score(tokens, [])

    async def _reply(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        began, passes_before = perf_counter(), self._cache.passes
        settings, lexicon = request.settings, self._lexicon
        prompt = self.prompt(request)
        cached = self._cache.reusable(prompt.tokens)
        if prompt.trimmed:
            yield prompt.trimmed
        if settings.trace:
            yield Prompted(self._spans(prompt, cached), tuple(request.tools))
        async for done in self._cache.prefill(prompt.tokens):
            yield Prefilled(done, len(prompt.tokens))

        thinking = lexicon.decode(prompt.tokens[-4:]).rstrip().endswith("<think>")
        reader = Reader(Parser(self.profile.format, request.tools, thinking=thinking), settings.stop)
        room = self._cache.stepper.context - len(prompt.tokens)
        watch = LoopWatch(lexicon, request.messages, room)
        question = request.messages[-1]["content"] if request.messages[-1]["role"] == "user" else None
        cursor, steering = self._cursor(request, thinking), self._steering(request, prompt)
        tokens = decode(self._cache, self._guide, prompt.tokens, cursor, settings, question, steering)
        output: list[int] = []
        finish_reason: FinishReason = "length"
        async with aclosing(tokens):
            async for token in tokens:
                yield token
                output.append(token.id)
                ended = token.id in lexicon.stop_ids
                for event in reader.feed(b"" if ended else lexicon.plain(token.id)):
                    yield event
                if ended or reader.stopped or watch.is_stuck(output):
                    finish_reason = "stop" if ended or reader.stopped else "repetition"
                    break
        for event in reader.close():
            yield event
        reply = reader.reply
        if finish_reason == "stop" and reply.tool_calls:
            finish_reason = "tool_calls"
        usage = Usage(len(prompt.tokens), len(output), cached, self._cache.passes - passes_before)
        yield Replied(reply, finish_reason, usage, perf_counter() - began)

    def _steering(self, request: Request, prompt: Prompt) -> Steering:
        weights, choice = self.profile.steering, request.settings.tool_choice
        if weights and request.settings.grammar and request.tools and choice != "none":
            return Coach(prompt.messages, request.offered(), weights, may_talk=choice == "auto")
        return Steering()

    def _cursor(self, request: Request, thinking: bool) -> Cursor:
        settings = request.settings
        tools = request.offered()
        named = settings.tool_choice not in ("auto", "required")
        several = settings.parallel_tool_calls and not named
        calls = CallGrammar(
            self._lexicon, self._syntax, tools, several=several, answer=request.response_schema
        )
        think = settings.thinking and "<think>" in self.card.added_tokens
        if not settings.grammar:
            return calls.unchecked(settings.tool_choice)
        return calls.first(settings.tool_choice, think=think, thinking=thinking)

    def _spans(self, prompt: Prompt, cached: int) -> tuple[Span, ...]:
        spans: list[Span] = []
        for segment in prompt.segments:
            tokens = self._lexicon.encode_prompt([segment])
            cut = (
                len(self._lexicon.decode(tokens[: max(cached, 0)]))
                if cached < len(tokens)
                else len(segment.text)
            )
            spans += (
                Span(segment.text[:cut], segment.control, True),
                Span(segment.text[cut:], segment.control, False),
            )
            cached -= len(tokens)
        return tuple(span for span in spans if span.text)

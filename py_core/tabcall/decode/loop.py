"""The decode loop: forced tokens cost no pass, and each pass verifies a draft."""

from collections import deque
from collections.abc import AsyncGenerator
from functools import partial
from typing import Literal

from tabcall.decode.cache import Cache
from tabcall.decode.choice import Chooser
from tabcall.decode.cursor import Cursor
from tabcall.decode.drafts import Drafter
from tabcall.decode.guide import Guide
from tabcall.decode.sampling import Sampler
from tabcall.decode.seam import Scores
from tabcall.decode.steering import Steering
from tabcall.events import Alternative, Token
from tabcall.settings import Settings

_SHOWN = 6
"""Alternatives to a token under `trace`."""


async def decode(
    cache: Cache,
    guide: Guide,
    prompt: list[int],
    cursor: Cursor,
    settings: Settings,
    question: str | None,
    steering: Steering,
) -> AsyncGenerator[Token, None]:
    """Write tokens up to a stop token, `max_tokens`, or the end of the context.

    Each token depends only on those before it. A draft decides which scores are at hand, and no more.
    """
    lexicon, sampler = guide.lexicon, Sampler(settings)
    chooser, drafter = Chooser(guide, sampler), Drafter(guide, prompt, question, steering)
    tokens, passes_before = list(prompt), cache.passes
    end = min(cache.stepper.context, len(prompt) + (settings.max_tokens or cache.stepper.context))
    forced: list[int] = []
    draft: list[int] = []
    rows: list[Scores] = []
    unshown: deque[tuple[Token, Cursor]] = deque()  # Each with the place before it.
    held = 0
    row = 0  # `rows[row]` scores the next token, for as long as the draft holds.

    while len(tokens) < end:
        source: Literal["forced", "drafted", "chosen"]
        alternatives: tuple[Alternative, ...] = ()
        steered, probability, confidence = "", 1.0, 1.0
        forced = forced or guide.forced(cursor)
        if not forced and (dictated := steering.dictated()):
            data, reason = dictated
            if guide.follow(cursor, spelt := lexicon.spell(data)):
                forced, steered = spelt, reason
        if forced:
            token, source = forced.pop(0), "forced"
            after = guide.after(cursor, token)
            assert after is not None
        else:
            if row >= len(rows):
                draft = drafter.draft(tokens, cursor, end - len(tokens) - 1) if settings.drafts else []
                rows, row, held = await cache.score(tokens, draft, held), 0, len(tokens)
            scores = rows[row]
            token, after = await chooser.choose(cursor, scores, partial(cache.stepper.logits, row))
            doubt = steering.doubt(lexicon.piece(token))
            if doubt and (overruled := chooser.overrule(cursor, scores, token, doubt)):
                (token, after), steered = overruled, doubt.reason
            source = "drafted" if draft[row : row + 1] == [token] else "chosen"
            probability, confidence = scores.probability(token), scores.probability(scores.ids[0])
            if settings.trace:
                alternatives = tuple(
                    Alternative(lexicon.decode([id]), scores.probability(id), chooser.allows(cursor, id))
                    for id in scores.ids[:_SHOWN]
                )
        row = row + 1 if draft[row : row + 1] == [token] else len(rows)
        text, control, passes = (
            lexicon.decode([token]),
            lexicon.is_control(token),
            cache.passes - passes_before,
        )
        unshown.append((Token(token, text, source, control, passes, alternatives, steered), cursor))
        tokens.append(token)
        sampler.record(token)
        cursor = after
        if token in lexicon.stop_ids:
            break
        if back := steering.accept(lexicon.piece(token), probability, confidence):
            for _ in range(back):
                _, cursor = unshown.pop()
                sampler.forget(tokens.pop())
            drafter.rewind(len(tokens))
            forced, rows, held = [], [], min(held, len(tokens) - 1)
        while len(unshown) > steering.unsettled:
            yield unshown.popleft()[0]
    for event, _ in unshown:
        yield event

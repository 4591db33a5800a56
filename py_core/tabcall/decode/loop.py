"""The decode loop: forced tokens cost no pass, and each pass verifies a draft."""

from collections.abc import AsyncGenerator
from functools import partial
from math import exp
from typing import Literal

from tabcall.decode.cache import Cache
from tabcall.decode.choice import Chooser
from tabcall.decode.cursor import Cursor
from tabcall.decode.drafts import Drafter
from tabcall.decode.guide import Guide
from tabcall.decode.sampling import Sampler
from tabcall.decode.seam import Scores
from tabcall.events import Alternative, Token
from tabcall.settings import Settings

_SHOWN = 6
"""Alternatives to a token under `trace`."""


async def decode(
    cache: Cache, guide: Guide, prompt: list[int], cursor: Cursor, settings: Settings, question: str | None
) -> AsyncGenerator[Token, None]:
    """Write tokens up to a stop token, `max_tokens`, or the end of the context.

    Each token depends only on those before it. A draft decides which scores are at hand, and no more.
    """
    lexicon, sampler = guide.lexicon, Sampler(settings)
    chooser, drafter = Chooser(guide, sampler), Drafter(guide, prompt, question)
    tokens, passes_before = list(prompt), cache.passes
    end = min(cache.stepper.context, len(prompt) + (settings.max_tokens or cache.stepper.context))
    forced: list[int] = []
    draft: list[int] = []
    rows: list[Scores] = []
    held = 0
    row = 0  # `rows[row]` scores the next token, for as long as the draft holds.

    while len(tokens) < end:
        source: Literal["forced", "drafted", "chosen"]
        alternatives: tuple[Alternative, ...] = ()
        if forced := forced or guide.forced(cursor):
            token, source = forced.pop(0), "forced"
            after = guide.after(cursor, token)
            assert after is not None
        else:
            if row >= len(rows):
                draft = drafter.draft(tokens, cursor, end - len(tokens) - 1) if settings.drafts else []
                rows, row, held = await cache.score(tokens, draft, held), 0, len(tokens)
            scores = rows[row]
            token, after = await chooser.choose(cursor, scores, partial(cache.stepper.logits, row))
            source = "drafted" if draft[row : row + 1] == [token] else "chosen"
            if settings.trace:
                alternatives = tuple(
                    Alternative(
                        lexicon.decode([id]), exp(logit - scores.log_total), chooser.allows(cursor, id)
                    )
                    for id, logit in zip(scores.ids[:_SHOWN], scores.logits, strict=False)
                )
        row = row + 1 if draft[row : row + 1] == [token] else len(rows)
        cursor = after
        tokens.append(token)
        sampler.record(token)
        text, control = lexicon.decode([token]), lexicon.is_control(token)
        yield Token(token, text, source, control, cache.passes - passes_before, alternatives)
        if token in lexicon.stop_ids:
            return

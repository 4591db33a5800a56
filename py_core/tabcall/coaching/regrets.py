"""Second thoughts. A small model's calls give its mistakes away: they hold values that nobody said."""

import re
from collections.abc import Mapping, Sequence
from math import exp, log, prod

from tabcall.coaching.crossing import missing_pair
from tabcall.coaching.evidence import Evidence
from tabcall.coaching.matching import stems
from tabcall.coaching.mentions import UNSPACED
from tabcall.coaching.plan import ABOUT
from tabcall.coaching.spot import Written, spelt
from tabcall.coaching.weights import Weights

_ASKS = re.compile(r"\W*(?:what|who|which|when|where|why|how)\b", re.IGNORECASE)
_SOUGHT = re.compile(
    r"\W*(?:(?:can|could|would) you |please )*"
    r"(?:(?:what|who|which)(?:['’]s| is| are| was| were| will be| would be)|how (?:many|much)"
    r"|\w+(?: me| out| up)?(?= (?:the|an?|some) ))\s(?:(?:the|an?|some) )?(.+?)"
    r"(?= (?:of|in|for|to|with|from|on|at|that|if|an?|the|is|are|did|does|do|between|and|when|by|"
    r"given|using)\b|[,.?]|$)",
    re.IGNORECASE,
)
"""What a question opens by asking for: the "best tide" of "What is the best tide for crabs?"."""
_PHRASE = re.compile(rf"\w \w+ \w|[{UNSPACED}]{{6}}")
"""Such as a query or a note, which has many right wordings and may well be a question."""


class Regrets:
    """Each method gives the reason to take something back, or None."""

    def __init__(self, evidence: Evidence, weights: Weights) -> None:
        self._evidence, self._weights = evidence, weights

    def calling(self, call: Written, probability: float, likelihoods: Mapping[str, float]) -> str | None:
        """`probability` is the model's own for opening a call, and `likelihoods` are those of its values."""
        evidence = self._evidence
        copied = {  # A flag is not, and nor is code.
            key: value
            for key, value in call.arguments.items()
            if key in evidence.required(call.tool) and value not in ("true", "false") and "(" not in value
        }
        unsaid = sum(not evidence.supports(value) for value in copied.values())
        facts = [key for key, value in copied.items() if not _PHRASE.search(value)]
        sure = min(max(probability, 1e-3), 1 - 1e-3)
        name, fit = stems(call.tool), self._weights.odds
        shared = name & evidence.words
        likelihood = prod(likelihoods.get(key, 1) for key in facts)
        sought = _SOUGHT.match(evidence.question)
        known = stems(" ".join(call.arguments.values())).union(*evidence.matcher.words.values())
        odds = (
            fit.base
            + fit.sure * log(sure / (1 - sure))
            + fit.name * len(shared) / max(len(name), 1)
            + fit.near * (0 < len(shared) < len(name))
            + fit.used * min(len(evidence.mentions) - len(evidence.left([call]).mentions), 3)
            + fit.unsaid * unsaid / max(len(copied), 1)
            + fit.guessed * -log(max(likelihood, exp(-2)))
            + fit.asks * bool(facts and _ASKS.match(evidence.question))
            + fit.foreign * bool(sought and stems(sought[1]) - known)
        )
        return f"It began a call to {call.tool}, which fits the question too little." if odds < 0 else None

    def argument(self, tool: str, key: str, value: str, probability: float) -> str | None:
        """`key` is optional, and `probability` is the model's own for `value`."""
        schema = self._evidence.properties(tool).get(key)
        if not isinstance(schema, dict) or probability >= self._weights.invented:
            return None
        is_default = value.encode() == spelt(schema.get("default"))
        if is_default or self._evidence.supports(key if value in ("true", "false") else value):
            return None
        return f"It went on to give {key} as {value}, which nobody said."

    def further_call(self, calls: Sequence[Written]) -> str | None:
        *earlier, last = calls
        before, after = self._evidence.left(earlier), self._evidence.left(calls)
        known = {pair for call in earlier if call.tool == last.tool for pair in call.arguments.items()}
        news = [value for key, value in last.arguments.items() if (key, value) not in known]
        if last not in earlier and (
            len(after.mentions) < len(before.mentions)
            or (self._weights.crossed and last == missing_pair(self._evidence, earlier))
            or before.tools.get(last.tool, 0) >= ABOUT
            or (known and news and all(map(self._evidence.supports, news)))
        ):
            return None
        return f"It went on to call {last.tool} for nothing new."

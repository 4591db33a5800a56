"""From samples to the table and the ratios. A ratio is another side's time over ours."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import get_args

from peers.schedule import Measure, Sample

OURS = "tabcall"
TARGETS = {"warm_call": 4, "first_call": 2, "whole_turn": 3, "prose": 1.3, "native_call": 4}
_COLUMNS = [
    "Measure",
    "Side",
    "Right",
    "Median s (range)",
    "To first token, s",
    "Passes",
    "Ratio",
    "Same call",
]


@dataclass(frozen=True)
class Row:
    """One side under one measure: each of its samples, beside ours for the same question."""

    measure: Measure
    side: str
    pairs: list[tuple[Sample, Sample]]

    @property
    def ratio(self) -> float | None:
        """Prose that ends early is no measure of 100 tokens. Every call counts, right or wrong."""
        return _ratio(pair for pair in self.pairs if self.measure != "prose" or all(s.right for s in pair))

    def cells(self) -> list[str]:
        samples = [theirs for theirs, _ in self.pairs]
        seconds = [sample.seconds for sample in samples]
        same = [(a, b) for a, b in self.pairs if a.replies[0].call and a.replies[0].call == b.replies[0].call]
        compared = self.side != OURS
        return [
            f"`{self.measure}`",
            self.side,
            f"{sum(sample.right for sample in samples)} of {len(samples)}",
            f"{median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f})",
            f"{median(sum(reply.first_token for reply in sample.replies) for sample in samples):.2f}",
            f"{median(sum(reply.passes for reply in sample.replies) for sample in samples):g}",
            f"{self.ratio:.2f}" if compared and self.ratio else "",
            f"{_ratio(same):.2f} on {len(same)}" if compared and same else "",
        ]


def rows(samples: list[Sample]) -> Iterator[Row]:
    for measure in get_args(Measure):
        taken = [sample for sample in samples if sample.measure == measure]
        ours = {sample.question.text: sample for sample in taken if sample.side == OURS}
        for side in sorted({sample.side for sample in taken}):
            yield Row(measure, side, [(s, ours[s.question.text]) for s in taken if s.side == side])


def table(rows: Iterable[Row]) -> str:
    lines = [_COLUMNS, ["---"] * len(_COLUMNS), *(row.cells() for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def ratios(rows: Collection[Row]) -> dict[str, float | None]:
    """Against the fastest peer under each measure. Natively the target is set against transformers."""
    peers = [row for row in rows if not row.side.startswith((OURS, "llama.cpp"))]
    return {
        measure: min((round(r.ratio, 2) for r in peers if r.measure == measure and r.ratio), default=None)
        for measure in TARGETS
    }


def unequal(rows: Iterable[Row]) -> Iterator[str]:
    """A complaint for each sample whose prompt or cache was not the size of ours."""
    for pair in (pair for row in rows for pair in row.pairs):
        if len({(each.replies[0].cached_tokens, each.replies[0].prompt_tokens) for each in pair}) > 1:
            yield "\n".join(["These two did not start level:", *map(line, pair)])


def line(sample: Sample) -> str:
    first, text = sample.replies[0], " ".join(reply.text for reply in sample.replies)
    verdict = "right" if sample.right else "WRONG"
    return (
        f"{sample.measure:11} {sample.side:32} {sample.seconds:6.2f} s  {verdict}  "
        f"cached {first.cached_tokens} of {first.prompt_tokens}  {text!r}"
    )


def _ratio(pairs: Iterable[tuple[Sample, Sample]]) -> float | None:
    each = [theirs.seconds / ours.seconds for theirs, ours in pairs]
    return geometric_mean(each) if each else None

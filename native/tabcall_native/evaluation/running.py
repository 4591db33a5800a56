"""One model through all the cases, with progress on stderr."""

import asyncio
from collections.abc import Iterator
from time import monotonic

from tabcall.errors import ModelError
from tabcall.evaluation import Case, Graded, Trial, run_case
from tabcall.model import Model
from tabcall_export.progress import announce, count_up, draws_bars
from tabcall_native.evaluation.journal import Journal

_SECONDS_BETWEEN_LINES = 30


def run_cases(model: Model, cases: list[Case], journal: Journal, max_tokens: int | None = None) -> list[Graded]:
    """Ask the cases that `journal` lacks, and save each as it ends. Raises `ModelError` if the model fails."""
    trials = journal.recall(cases)
    if trials:
        announce(f"Resuming: {len(trials):,} of {len(cases):,} cases are done. --fresh starts over.")
    with asyncio.Runner() as runner:
        try:
            for index in _pending(len(cases), trials):
                trial = runner.run(run_case(model, cases[index], max_tokens=max_tokens))
                if trial.replied:
                    journal.add(cases[index], trial)
                trials[index] = trial
        except (KeyboardInterrupt, ModelError):
            announce(f"Stopped after {len(trials):,} of {len(cases):,} cases. The same command resumes.")
            raise
    return [Graded.of(case, trials[index]) for index, case in enumerate(cases)]


def _pending(total: int, trials: dict[int, Trial]) -> Iterator[int]:
    """Each index that `trials` lacks. A terminal gets a bar, and a log gets a line now and then."""
    pending, due = [index for index in range(total) if index not in trials], 0.0
    for place in count_up(len(pending), f"{len(pending):,} cases"):
        yield pending[place]
        if not draws_bars() and (monotonic() >= due or len(trials) == total):
            right = sum(not trial.mistake for trial in trials.values())
            announce(f"{len(trials):,} of {total:,} cases, {right:,} right")
            due = monotonic() + _SECONDS_BETWEEN_LINES

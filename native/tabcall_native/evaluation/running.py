"""Models through the cases, with progress on stderr."""

import asyncio
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any

from tabcall import load_model
from tabcall.errors import ModelError, RequestError
from tabcall.evaluation import Case, Graded, Report, Trial, run_case
from tabcall.model import Model
from tabcall_export.progress import announce, count_up, draws_bars
from tabcall_native.cli.terminal import printable
from tabcall_native.evaluation import wording
from tabcall_native.evaluation.journal import Journal
from tabcall_native.load import choose_backend

_SECONDS_BETWEEN_LINES = 30


@dataclass(frozen=True, slots=True)
class Subject:
    """What to measure: the arguments of `load_model`, and a limit on replies."""

    model: str | None
    backend: str | None
    base_url: str | None
    precision: str | None
    context: int | None
    max_tokens: int | None

    def on(self, backend: str) -> "Subject":
        """The same model on another back end, at that one's own precision. Raises `ModelError`."""
        moved = replace(self, backend=choose_backend(backend), precision=None)
        return replace(moved, context=None) if backend == "openai" else replace(moved, base_url=None)

    def load(self) -> Model:
        options = asdict(self)
        del options["max_tokens"]
        return load_model(**options)

    def describe(self, loaded: Model) -> dict[str, Any]:
        chosen = {"model": self.model or loaded.name, "backend": choose_backend(self.backend, self.base_url)}
        if endpoint := getattr(loaded, "endpoint", None):  # The environment may have named it.
            chosen["base_url"] = str(endpoint)
        return {name: value for name, value in (asdict(self) | chosen).items() if value is not None}


class Evaluation:
    """Runs of `cases`, which came from `files`. Each can be resumed until `finish` is called."""

    def __init__(self, files: list[Path], cases: list[Case], *, fresh: bool) -> None:
        self._files, self._cases, self._fresh = files, cases, fresh
        self._journals: list[Journal] = []

    def run(self, subject: Subject) -> Report:
        """Raises a `TabcallError` if the model fails, or can be asked none of the cases."""
        with subject.load() as model:
            described = subject.describe(model)
            journal = Journal.of(self._files, described)
            if self._fresh or journal in self._journals:  # Run twice, a back end must not copy itself.
                journal.clear()
            self._journals.append(journal)
            announce(printable(wording.title(described)))
            trials = self._ask(model, journal, subject.max_tokens)
        report = Report(described, [Graded.of(case, trials[at]) for at, case in enumerate(self._cases)])
        _tell_of_errors(report)
        return report

    def finish(self) -> None:
        for journal in self._journals:
            journal.clear()

    def _ask(self, model: Model, journal: Journal, max_tokens: int | None) -> dict[int, Trial]:
        trials, total = journal.recall(self._cases), len(self._cases)
        if trials:
            announce(f"Resuming: {len(trials):,} of {total:,} cases are done. --fresh starts over.")
        try:
            with asyncio.Runner() as runner:
                for index in _pending(total, trials):
                    trial = runner.run(run_case(model, self._cases[index], max_tokens=max_tokens))
                    if trial.replied:
                        journal.add(self._cases[index], trial)
                    trials[index] = trial
        except (KeyboardInterrupt, ModelError):
            how = "without --fresh " if self._fresh else ""
            announce(f"Stopped after {len(trials):,} of {total:,} cases. Run it again {how}to resume.")
            raise
        return trials


def _pending(total: int, trials: dict[int, Trial]) -> Iterator[int]:
    """Each index that `trials` lacks. A terminal gets a bar, and a log gets a line now and then."""
    pending, due = [index for index in range(total) if index not in trials], 0.0
    for place in count_up(len(pending), f"{len(pending):,} cases"):
        yield pending[place]
        if not draws_bars() and (monotonic() >= due or len(trials) == total):
            right = sum(not trial.mistake for trial in trials.values())
            announce(f"{len(trials):,} of {total:,} cases, {right:,} right")
            due = monotonic() + _SECONDS_BETWEEN_LINES


def _tell_of_errors(report: Report) -> None:
    causes = [
        printable(f"{result.id}: {mistake.detail}")
        for result in report.results
        if (mistake := result.trial.mistake) and not result.trial.replied
    ]
    if len(causes) == len(report.results):
        raise RequestError(f"No case got a reply. The first is {causes[0]}")
    if causes:
        announce(
            f"Cases with no reply count as mistakes. There are {len(causes):,}. The first is {causes[0]}"
        )

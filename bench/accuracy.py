"""How often a model makes the right calls, with tabcall and without. docs/accuracy.md has the method."""

import asyncio
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rich.console import Console
from rich.progress import track
from rightness import held_out

from tabcall import load_model
from tabcall.decode.local import LocalModel
from tabcall.evaluation import Case, Graded, Report, Trial, compare, run_case
from tabcall.model import Model
from tabcall_export import STAND_IN_MODEL
from tabcall_native.evaluation import wording

PARTS = ["baseline", "tabcall", "techniques", "parity"]
LONGEST = 400
COMPARED = 100
SWITCHED_OFF = {
    "call or talk": ["call"],
    "tool": ["name"],
    "number of calls": ["more"],
    "arguments": ["successor", "named", "listed", "figure", "forgotten", "key", "invented"],
}

Row = tuple[str, list[Trial]]


def baselines(model: str, cases: list[Case]) -> Iterator[Row]:
    from rightness.baseline import Baseline  # torch takes seconds to import.

    baseline = Baseline(model)
    for prompt in baseline.prompts:
        yield f"`generate`, {prompt}", baseline.run(prompt, cases)


def ask(model: Model, case: Case) -> Trial:
    return asyncio.run(run_case(model, case, max_tokens=LONGEST))


def progress(cases: list[Case], name: str) -> Iterator[Case]:
    yield from track(cases, name, console=Console(stderr=True))


def ours(name: str, cases: list[Case], *, techniques: bool) -> Iterator[Row]:
    """The variants take turns at each case, so that its prompt is read once."""
    model = load_model(name)
    assert isinstance(model, LocalModel)
    profiles = {"tabcall": model.profile}
    if techniques and (weights := model.profile.steering):
        for choice, rules in SWITCHED_OFF.items():
            zeros: dict[str, Any] = dict.fromkeys(rules, 0)
            profiles[f"tabcall, {choice} not steered"] = replace(
                model.profile, steering=replace(weights, **zeros)
            )
        profiles["tabcall, no steering"] = replace(model.profile, steering=None)
    trials = defaultdict(list)
    for case in progress(cases, "tabcall"):
        for label, model.profile in profiles.items():
            trials[label].append(ask(model, case))
    yield from trials.items()


def parity(name: str, cases: list[Case]) -> str:
    def run(backend: str) -> Report:
        model = load_model(name, backend=backend)
        return report(cases, [ask(model, case) for case in progress(cases, backend)])

    tab, reference = run("browser"), run("torch")
    return (
        f"Browser int8, then torch fp32: right in {tab.right.count} and {reference.right.count}. "
        + wording.agreement(compare(tab, reference))
    )


def report(cases: list[Case], trials: list[Trial]) -> Report:
    return Report({}, [Graded.of(*pair) for pair in zip(cases, trials, strict=True)])


def print_row(label: str, cases: list[Case], trials: list[Trial]) -> None:
    whole = report(cases, trials)
    bfcl = Report({}, [result for result in whole.results if result.category != "everyday"])
    shares = [part.right for part in whole.categories.values()]
    cells = [label, f"{wording.fraction(bfcl.right)} ({wording.interval(bfcl.right)})"]
    print("|", " | ".join([*cells, *map(wording.fraction, shares), str(whole.stopped)]), "|", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=STAND_IN_MODEL)
    parser.add_argument("--cases", type=int, default=held_out.SET_ASIDE, help="how many of BFCL's")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    bfcl = held_out.bfcl()[: options.cases]
    cases = [*bfcl, *held_out.everyday()]
    columns = ["", "BFCL (95% interval)", *sorted({case.category for case in cases}), "Invalid"]
    print("|", " | ".join(columns), "|\n" + "| --- " * len(columns) + "|")
    if "baseline" in options.parts:
        for label, trials in baselines(options.model, cases):
            print_row(label, cases, trials)
    if {"tabcall", "techniques"} & {*options.parts}:
        for label, trials in ours(options.model, cases, techniques="techniques" in options.parts):
            print_row(label, cases, trials)
    if "parity" in options.parts:
        print(f"\n{parity(options.model, bfcl[:COMPARED])}")


if __name__ == "__main__":
    main()

"""`tabcall eval`."""

import sys
from contextlib import redirect_stdout
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from tabcall_native.cli.options import (
    BackendOption,
    BaseUrlOption,
    ContextOption,
    ModelOption,
    PrecisionOption,
    read_app,
)
from tabcall_native.cli.terminal import notes

_UNDER_THE_THRESHOLD = 3  # 1 is an error, and 2 a mistyped command.


def _percentage(text: str) -> Fraction:
    number = Fraction(text.removesuffix("%"))
    if not 0 <= number <= 100 or (0 < number <= 1 and not text.endswith("%")):  # 0.8 would pass any run.
        raise typer.BadParameter("Give a percentage, such as 80 or 80%.")
    return number


def evaluate(
    cases: Annotated[list[Path], typer.Argument(help="JSON Lines files of cases, BFCL's files, or folders.")],
    model: ModelOption = None,
    backend: BackendOption = None,
    base_url: BaseUrlOption = None,
    precision: PrecisionOption = None,
    context: ContextOption = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The most tokens in a reply.")] = None,
    app: Annotated[Path | None, typer.Option(help="The app file for cases that name no tools.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only this many cases of each category.")] = None,
    against: Annotated[
        str | None, typer.Option(help="Compare with this back end, or with an earlier report.json.")
    ] = None,
    fail_under: Annotated[
        Fraction | None,
        typer.Option(parser=_percentage, metavar="PERCENT", help="Exit with 3 if fewer cases are right."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The folder for the reports.", show_default="tabcall-eval/TIME"),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do not resume an interrupted run.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as one JSON object.")] = False,
) -> None:
    """Measure how often a model makes the right calls. No tool is run."""
    from tabcall.evaluation import Report, compare
    from tabcall_native.evaluation.files import first_of_each_category, load_cases
    from tabcall_native.evaluation.running import Evaluation, Subject
    from tabcall_native.evaluation.saved import Destination, dump_report, load_report
    from tabcall_native.evaluation.summary import print_summary

    subject = Subject(model, backend, base_url, precision, context, max_tokens)
    with redirect_stdout(sys.stderr):  # What an app file prints as it loads is no part of the report.
        chosen = first_of_each_category(load_cases(cases, read_app, app), limit)
        # All that can be refused is, before a run that may take hours.
        other: Report | Subject | None = None
        if against:
            is_report = against.lower().endswith(".json")
            other = load_report(Path(against)).narrowed_to(chosen) if is_report else subject.on(against)
        destination = Destination(out)
        evaluation = Evaluation(cases, chosen, fresh=fresh)
        report = evaluation.run(subject)
        if isinstance(other, Subject):
            other = evaluation.run(other)
    comparison = compare(report, other) if other else None
    page = destination.save(report, comparison)
    evaluation.finish()
    if as_json:
        print(dump_report(report, comparison))
    else:
        print_summary(report, comparison)
    notes.print(f"The report is {page}, and its data is beside it.")
    if fail_under is not None and 100 * report.right.count < fail_under * report.right.total:
        notes.print(f"{report.right.rate:.2%} is under the threshold of {float(fail_under):g}%.", style="red")
        raise typer.Exit(_UNDER_THE_THRESHOLD)

"""A report, as the terminal shows it."""

from rich.table import Column, Table

from tabcall.evaluation import Comparison, Report
from tabcall_native.cli.terminal import answers, printable
from tabcall_native.evaluation import wording


def print_summary(report: Report, comparison: Comparison | None) -> None:
    _print_scores(report)
    if comparison:
        answers.print()
        _print_scores(comparison.other)
        answers.print(f"\n{wording.agreement(comparison)}")


def _print_scores(report: Report) -> None:
    figures = (Column(name, justify="right", no_wrap=True) for name in ("right", "score", "95% interval"))
    table = Table(Column("category", overflow="fold"), *figures, box=None, pad_edge=False)
    for name, part in [*report.categories.items(), ("all", report)]:
        right = part.right
        table.add_row(printable(name), wording.fraction(right), f"{right.rate:.1%}", wording.interval(right))
    mistakes = [f"{wording.label(kind)} {count:,}" for kind, count in report.mistakes.items() if count]
    answers.print(printable(wording.title(report.subject)), style="bold")
    answers.print(table)
    answers.print(f"Mistakes: {', '.join(mistakes) or 'none'}.")
    answers.print(wording.guard(report))

"""How the terminal and the page both put a report into words."""

from tabcall.evaluation import Comparison, Report, Share


def title(subject: dict[str, str | int]) -> str:
    subject = dict(subject)
    named = f"{subject.pop('model', 'A model')} on {subject.pop('backend', 'a back end')}"
    return ", ".join([named, *(f"{label(option)} {value}" for option, value in subject.items())])


def label(name: str) -> str:
    return name.replace("_", " ")


def interval(share: Share) -> str:
    low, high = share.interval
    return f"{low:.1%} to {high:.1%}"


def fraction(share: Share) -> str:
    return f"{share.count:,} of {share.total:,}"


def in_full(share: Share) -> str:
    return f"{fraction(share)} cases ({share.rate:.1%}, 95% interval {interval(share)})"


def guard(report: Report) -> str:
    return f"Invalid calls stopped before dispatch: {report.stopped:,}. No tool was run."


def agreement(comparison: Comparison) -> str:
    return (
        f"The calls are the same in {in_full(comparison.same_calls)}. "
        f"Only the first is right in {comparison.gained:,}, and only the second in {comparison.lost:,}."
    )

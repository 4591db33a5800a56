"""How often a model makes the right calls: cases from text, one reply to each, and its score."""

from tabcall.evaluation.bfcl import read_bfcl
from tabcall.evaluation.cases import Case, CaseError, Expected
from tabcall.evaluation.plain import read_cases
from tabcall.evaluation.results import Comparison, Graded, Report, Share, compare
from tabcall.evaluation.scoring import Mistake, score
from tabcall.evaluation.trial import Trial, run_case

__all__ = [
    "Case",
    "CaseError",
    "Comparison",
    "Expected",
    "Graded",
    "Mistake",
    "Report",
    "Share",
    "Trial",
    "compare",
    "read_bfcl",
    "read_cases",
    "run_case",
    "score",
]

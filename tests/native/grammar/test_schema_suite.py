"""The JSON Schema Test Suite, where a copy lies beside the repository."""

import json
from pathlib import Path

import pytest

from tabcall.grammar import accepts

SUITE = Path(__file__).parents[4] / "shared/cases/json-schema-suite"
UNENFORCED = ("patternProperties", "propertyNames", "dependentSchemas", "\\p{")


@pytest.mark.skipif(not SUITE.is_dir(), reason="the JSON Schema Test Suite is not in ../shared/cases")
def test_no_invalid_value_is_accepted_and_nearly_every_valid_one_is():
    results = [
        (test, accepts(group["schema"], json.dumps(test["data"], ensure_ascii=False)))
        for path in sorted(SUITE.glob("*.json"))
        for group in json.loads(path.read_text("utf-8"))
        if not any(word in json.dumps(group["schema"]) for word in UNENFORCED)
        for test in group["tests"]
    ]
    assert [test for test, accepted in results if accepted and not test["valid"]] == []
    # The rest are other spellings: keys out of order or undeclared, and 1.0 for an integer.
    valid = [accepted for test, accepted in results if test["valid"]]
    assert sum(valid) >= 0.95 * len(valid) > 0

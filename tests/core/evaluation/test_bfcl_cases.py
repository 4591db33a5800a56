"""Cases of our own, in the shape of BFCL's files."""

import json

import pytest

from tabcall.evaluation import CaseError, read_bfcl, run_case, score
from tabcall.testing import ScriptedModel, call

LEFT_OUT = object()
FLOATS = {"type": "tuple", "items": {"type": "float"}}
TEXTS = {"type": "array", "items": {"type": "string"}}
DICTS = {"type": "array", "items": {"type": "dict"}}


def question(id="simple_python_0", required=(), **properties):
    parameters = {"type": "dict", "properties": properties, "required": required}
    function = {"name": "kiln.fire", "description": "Fire the kiln.", "parameters": parameters}
    return json.dumps({"id": id, "question": [[{"role": "user", "content": "Go."}]], "function": [function]})


def answer(*calls, id="simple_python_0"):
    return json.dumps({"id": id, "ground_truth": [{"kiln.fire": arguments} for arguments in calls]})


async def test_pythons_types_and_dotted_names_become_a_tool_that_a_model_can_call():
    text = question(at=FLOATS, glaze={"type": "any"}, shelves=TEXTS | {"enum": ["top"]})
    (case,) = read_bfcl(text, answer({"at": [[1.5]]}))
    model = ScriptedModel([call("kiln_fire", at=[1.5])])
    assert (await run_case(model, case)).mistake is None
    assert (case.id, case.category) == ("simple_python_0", "simple_python")
    assert model.requests[0].tools[0]["function"]["parameters"]["properties"] == {
        "at": {"type": "array", "items": {"type": "number"}},
        "glaze": {"type": "string"},
        "shelves": {"type": "array", "items": {"type": "string", "enum": ["top"]}},
    }


@pytest.mark.parametrize(
    ("schema", "answers", "right", "wrong"),
    [
        ({"type": "string"}, ["Raku ware", "bisque"], ["raku-ware", "BISQUE"], ["raku", LEFT_OUT]),
        ({"type": "integer"}, [3, ""], [3, LEFT_OUT], [3.0, "3", ""]),
        ({"type": "float"}, [3.0], [3, 3.0], [3.1, True]),
        ({"type": "boolean"}, [True], [True], [1, "true"]),
        ({"type": "integer"}, ["cone_6"], ["cone_6"], ["Cone 6"]),  # A variable's name.
        (FLOATS, [[1.0, 2.0]], [[1.0, 2.0]], [[1, 2], [2.0, 1.0]]),
        (TEXTS, [["Top shelf"], ""], [["top_shelf"], [], LEFT_OUT], [["top"], "Top shelf"]),
        ({"type": "array", "items": TEXTS}, [[["a"]]], [[["a"]]], [[["A"]]]),
        ({"type": "dict"}, [{"a": ["X"], "b": [1, ""]}], [{"a": "x"}, {"a": "X", "b": 1}], [{}, {"c": 1}]),
        (DICTS, [[{"a": [1]}, {"a": [2, 3]}]], [[{"a": 1}, {"a": 3}]], [[{"a": 3}, {"a": 1}]]),
    ],
)
def test_values_are_held_to_bfcls_rules(schema, answers, right, wrong):
    (case,) = read_bfcl(question(x=schema), answer({"x": answers}))

    def passes(value):
        return score(case, [call("kiln_fire", **({} if value is LEFT_OUT else {"x": value}))]) is None

    assert [value for value in right + wrong if passes(value)] == right


@pytest.mark.parametrize(("glaze", "kind"), [("raku", None), ("salt", "invalid")])
async def test_bfcls_verdict_stands_on_a_call_that_validation_refuses(glaze, kind):
    (case,) = read_bfcl(question(glaze={"type": "string", "enum": ["Raku"]}), answer({"glaze": ["Raku"]}))
    trial = await run_case(ScriptedModel([call("kiln_fire", glaze=glaze)]), case)
    assert (trial.mistake and trial.mistake.kind, trial.stopped) == (kind, 1)


async def test_a_broken_call_is_not_a_right_silence():
    (case,) = read_bfcl(question("irrelevance_0"))
    trial = await run_case(ScriptedModel(['<tool_call>{"name": }</tool_call>']), case)
    assert trial.mistake.kind == "invalid"


def test_a_required_argument_is_needed_whatever_the_answer_says():
    (case,) = read_bfcl(question(required=["x"], x={"type": "integer"}), answer({"x": [1, ""]}))
    assert score(case, [call("kiln_fire")]).detail == "In kiln_fire: x is missing."


def test_each_answer_keeps_the_first_call_that_fits_it_as_in_bfcls_checker():
    text = question("parallel_0", x={"type": "integer"})
    (case,) = read_bfcl(text, answer({"x": [1, 2]}, {"x": [1]}, id="parallel_0"))
    calls = [call("kiln_fire", x=2), call("kiln_fire", x=1)]
    assert score(case, calls) is None
    assert score(case, calls[::-1]).kind == "wrong_argument"


@pytest.mark.parametrize(
    ("id", "if_called", "if_not"),
    [
        ("irrelevance_0", "should_not_have_called", None),
        ("live_irrelevance_0-0-0", "should_not_have_called", None),
        ("live_relevance_0-0-0", None, "should_have_called"),
    ],
)
def test_relevance_needs_no_answers(id, if_called, if_not):
    (case,) = read_bfcl(question(id))
    mistakes = score(case, [call("kiln_fire")]), score(case, [])
    assert [mistake and mistake.kind for mistake in mistakes] == [if_called, if_not]


@pytest.mark.parametrize(
    ("text", "answers", "message"),
    [
        (question(), "", "kiln, line 1: simple_python_0 has no answer"),
        (question("multi_turn_base_0"), "{}", "kiln, line 1: .* 'multi_turn_base', which tabcall cannot"),
        (question(required=True), answer({}), 'kiln, line 1: Each "function" needs'),
        (question(), f"{answer({})}\n{{}}", "The answers to kiln, line 2: An answer looks like"),
        (question(), f"{answer({})}\n{answer({}, {})}", "line 2: simple_python_0 has another answer"),
    ],
)
def test_a_bad_line_is_named_by_its_number(text, answers, message):
    with pytest.raises(CaseError, match=message):
        read_bfcl(text, answers, "kiln")

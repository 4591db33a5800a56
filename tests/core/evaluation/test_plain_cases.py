import json

import pytest

from tabcall import App
from tabcall.evaluation import CaseError, read_cases, score
from tabcall.testing import call

BREW = {
    "name": "brew",
    "parameters": {
        "type": "object",
        "properties": {"tea": {"type": "string"}, "cups": {"type": "integer"}},
        "required": ["tea"],
    },
}


def brew(**arguments):
    return {"name": "brew", "arguments": arguments}


def line(**fields):
    case = {"prompt": "Tea?", "tools": [BREW], "expected": [brew(tea="green")]} | fields
    return json.dumps({key: value for key, value in case.items() if value is not None}, ensure_ascii=False)


def test_cases_are_named_by_line_and_grouped_by_their_number_of_calls():
    lines = [line(), "", line(expected=[]), line(expected=[brew(tea="a")] * 2), line(id=7, category="mine")]
    assert [(case.id, case.category) for case in read_cases("\n".join(lines), "tea")] == [
        ("tea:1", "one_call"),
        ("tea:3", "no_call"),
        ("tea:4", "several_calls"),
        ("7", "mine"),
    ]


def test_a_prompt_follows_the_messages():
    (case,) = read_cases(line(messages=[{"role": "System", "content": "Be brief."}]))
    assert case.messages == [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Tea?"}]


def test_a_file_reads_the_same_however_it_was_saved():
    text = line(prompt="Tea\u2028now?")
    cases = read_cases(f"\ufeff{text}\r\n \r\n\ufeff{text}\t\r\n")
    assert [case.messages[0]["content"] for case in cases] == ["Tea\u2028now?"] * 2


def test_a_case_takes_its_apps_instructions_and_settings():
    apps = {"named.py": App([BREW], instructions="Named.", tool_choice="required")}
    text = f"{line(tools=None, app='named.py')}\n{line(tools=None)}"
    named, bare = read_cases(text, open_app=apps.get, app=App([BREW], instructions="Default."))
    assert (named.instructions, named.settings) == ("Named.", {"tool_choice": "required"})
    assert (bare.instructions, bare.settings) == ("Default.", {})


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"prompt": "Tea?",', "It is not JSON"),
        ("[1]", "It is not an object"),
        ('{"prompt": "a", "prompt": "b"}', "'prompt' is given twice"),
        (line(expected=None), "`expected` is missing"),
        (line(expected=None, expect=[]), "`expect` is not a key"),
        (line(expected=["brew"]), "`expected.0` is not an object"),
        (line(expected=brew(tea="a")), "`expected` cannot be"),
        (line(prompt=""), "nothing to reply to"),
        (line(messages=[{"role": "cook"}]), "its role is 'cook'"),
        (line(tools=None), "It has no tools"),
        (line(app="app.py"), "both `tools` and `app`"),
        (line(tools=[BREW, BREW]), "belongs to 2 tools"),
        (line(expected=[{"name": "boil"}]), "'boil', which is not among its tools: brew"),
        (line(expected=[brew(tea="a", mugs=1)]), "no argument 'mugs'"),
        (line(expected=[brew(cups=1)]), "brew requires 'tea'"),
        (line(expected=[brew(tea="a", cups="many")]), "would refuse the expected call"),
        (line(expected=[brew(tea={"$one_of": ["a", "b"]}, cups="2")]), 'cups is "2", but must be an integer'),
        (line(expected=[brew(tea={"$exact": "a"}, cups={"$optional": "2"})]), "would refuse"),
        (line(expected=[brew(tea={"$any": True}, cups=float("nan"))]), "NaN is not JSON"),
        (line(expected=[brew(tea={"$oneof": ["a"]})]), "is no rule"),
        (line(expected=[brew(tea={"$one_of": []})]), "is no rule"),
    ],
)
def test_a_bad_line_is_named_by_its_number(bad, cause):
    with pytest.raises(CaseError, match=r"^tea\.jsonl, line 3: ") as raised:
        read_cases(f"{line()}\n\n{bad}\n{line()}", "tea.jsonl")
    assert cause in str(raised.value)


@pytest.mark.parametrize("cups", [{"$one_of": ["two", 2]}, {"$one_of": ["two", {"$any": True}]}])
def test_one_valid_choice_is_enough(cups):
    (case,) = read_cases(line(expected=[brew(tea="green", cups=cups)]))
    assert score(case, [call("brew", tea="green", cups=2)]) is None


def mistake(expected, calls):
    tools = [{"name": name, "parameters": {"type": "object"}} for name in ("brew", "pour")]
    return score(read_cases(line(tools=tools, expected=expected))[0], calls)


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [
        ("Earl Grey", "earl-grey.", "Earl Gray"),
        (2, 2.0, "2"),
        (1, 1, True),
        (None, None, ""),
        ([1, "a"], [1, "A"], ["a", 1]),
        ([1], [1], [1, 1]),
        ({"a": 1, "b": {"$optional": 2}}, {"a": 1}, {"a": 1, "c": 2}),
        ({"$one_of": [1, "one"]}, "One", 2),
        ({"$exact": "1.5"}, "1.5", "15"),
        ({"$exact": {"$any": True}}, {"$any": True}, 1),
        ({"$optional": 3}, 3, 4),
        ([{"$any": True}], ["x"], []),
    ],
)
def test_what_an_argument_may_be(pattern, right, wrong):
    assert mistake([brew(tea=pattern)], [call("brew", tea=right)]) is None
    assert mistake([brew(tea=pattern)], [call("brew", tea=wrong)]).kind == "wrong_argument"


@pytest.mark.parametrize(
    ("expected", "calls", "kind", "detail"),
    [
        ([brew()], [], "should_have_called", "It made no call."),
        ([brew(), brew()], [call("brew")], "should_have_called", "It made 1 of 2 calls, and left out brew."),
        ([], [call("brew")], "should_not_have_called", "It called brew."),
        ([brew()], [call("brew"), call("pour")], "should_not_have_called", "It also called pour."),
        ([brew()], [call("pour")], "wrong_tool", "It called pour in place of brew."),
        ([brew()], [call("brew", cups=1)], "wrong_argument", "In brew: cups should be left out."),
        ([brew(tea={"$any": True})], [call("brew")], "wrong_argument", "In brew: tea is missing."),
        (
            [brew(cups=1), brew(cups=2)],
            [call("brew", cups=1), call("brew", cups=1)],
            "wrong_argument",
            "In brew: cups is 1, and should be 2.",
        ),
    ],
)
def test_each_kind_of_mistake(expected, calls, kind, detail):
    found = mistake(expected, calls)
    assert (found.kind, found.detail) == (kind, detail)


@pytest.mark.parametrize("teas", [("green", "black"), ("black", "green")])
def test_calls_may_come_in_any_order_even_where_one_fits_twice(teas):
    expected = [brew(tea={"$any": True}), brew(tea="green")]
    assert mistake(expected, [call("brew", tea=tea) for tea in teas]) is None

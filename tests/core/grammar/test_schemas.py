import gc
import json
from pathlib import Path

import pytest

from tabcall.errors import ToolDefinitionError
from tabcall.grammar import accepts, json_value, require_satisfiable, start
from tabcall.limits import MAX_ARGUMENT_DEPTH, MAX_SCHEMA_DEPTH

REPORTS = list(map(json.loads, Path(__file__).with_name("reports.jsonl").read_text("utf-8").splitlines()))
INTEGER = {"type": "integer"}
NULL = {"type": "null"}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


@pytest.mark.parametrize("case", REPORTS, ids=lambda case: case["id"])
def test_schemas_that_broke_other_products(case):
    assert [text for text in case["accept"] if not accepts(case["schema"], text)] == []
    assert [text for text in case["reject"] if accepts(case["schema"], text)] == []


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (record(a=INTEGER, b=INTEGER), '{"a": 1, "b": 2}', '{"b": 2, "a": 1}'),
        (record(a=INTEGER), '{"a": 1}', '{"a":1}'),
        (record(a=INTEGER), '{"a": 1}', '{"a": 1, "b": 2}'),
        ({**record(a=INTEGER), "additionalProperties": True}, '{"a": 1, "ab": 2}', '{"a": 1, "a": "x"}'),
        ({"properties": {"a": INTEGER}, "additionalProperties": True}, '{"": "x"}', '{"\\u0061": "x"}'),
        ({"required": ["a"], "additionalProperties": INTEGER}, '{"a": 1, "b": 2}', '{"a": null}'),
        ({"patternProperties": {"^x": INTEGER}, "additionalProperties": False}, '{"x1": 1}', "{1}"),
        ({"allOf": [{"$ref": "#/definitions/n"}], "definitions": {"n": INTEGER}}, "1", "null"),
        ({"allOf": [record(a=INTEGER), record(b=NULL)]}, '{"a": 1, "b": null}', '{"a": 1}'),
        ({"$ref": "#/$defs/n", "maximum": 5, "$defs": {"n": INTEGER}}, "5", "6"),
        ({"$ref": "#/$defs/a~1b%20c", "$defs": {"a/b c": INTEGER}}, "1", "null"),
        ({"$ref": "#n", "$defs": {"a": {"$anchor": "n", **INTEGER}}}, "1", "null"),
        ({"$id": "urn:a", "$ref": "urn:a#/$defs/n", "$defs": {"n": INTEGER}}, "1", "null"),
        ({"prefixItems": [INTEGER, {"$ref": "#/prefixItems/0"}]}, "[1, 2]", "[1, null]"),
        ({"type": "array", "items": {"$ref": "#"}}, "[[], [[]]]", "[[1]]"),
        ({"anyOf": [{"$ref": "#"}, INTEGER]}, "1", "null"),
        ({"type": "string", "enum": ["a"], "nullable": True}, "null", '"b"'),
        ({"items": [INTEGER], "additionalItems": False}, "[1]", "[1, 2]"),
        ({"minItems": 2, "maxItems": 3}, "[1, 2, 3]", "[1, 2, 3, 4]"),
        ({"type": "integer", "enum": [1.0, "a", True]}, "1", "true"),
        ({"enum": [1, 20], "maximum": 5}, "1.0", "20"),
        ({"enum": ["a", "bb", "c"], "maxLength": 1, "pattern": "[ab]"}, '"a"', '"c"'),
        ({"enum": [1, True], "const": 1.0}, "1", "true"),
        ({"const": "\ud800"}, '"\\ud800"', '"\ud800"'),
        ({"oneOf": [record(k={"const": 1}, v=NULL), record(k={"const": 2})]}, '{"k": 2}', '{"k": 1}'),
        (
            {"properties": {"a": {}, "b": {}}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
            '{"b": 1}',
            "{}",
        ),
        ({"type": "integer", "multipleOf": 5, "not": {"const": 3}, "minimum": "4"}, "3", "null"),
        (
            record(**{"$ref": INTEGER, "enum": {"const": {"$ref": "x"}}}),
            '{"$ref": 1, "enum": {"$ref": "x"}}',
            "{}",
        ),
    ],
)
def test_keywords(schema, good, bad):
    require_satisfiable(schema)
    assert accepts(schema, good)
    assert not accepts(schema, bad)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (record(size={"enum": []}), r"\$\.size: its `enum`"),
        (record(size={"type": "string", "enum": [1]}), r"\$\.size: its `enum`"),
        (record(a=record(b={**INTEGER, "minimum": 0.2, "maximum": 0.8})), r"\$\.a\.b: no integer"),
        (record(a={"type": "number", "minimum": 1, "exclusiveMaximum": 1}), "no number"),
        (record(a={"type": "string", "minLength": 2, "maxLength": 1}), "minLength"),
        (record(a={"type": "array", "minItems": 2, "maxItems": 1}), "minItems"),
        (record(a={"type": "array", "minItems": 2, "prefixItems": [{}], "items": False}), r"\$\.a\[1\]"),
        (record(a={"allOf": [INTEGER, NULL]}), "types"),
        (record(a=False), r"\$\.a: it is `false`"),
        ({"type": "object", "required": ["a"], "additionalProperties": False}, r"\$\.a: .* undeclared"),
        (record(next={"$ref": "#"}), r"\$\.next.*contain itself"),
        ({"$ref": "#"}, "`\\$ref` to itself"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "#/properties/a .* never fetched"),
        ({"properties": {"a": {"$ref": "#/$defs/A"}}}, "#/properties/a .* no schema"),
    ],
)
def test_an_unusable_schema_is_refused_with_its_path(schema, message):
    with pytest.raises(ToolDefinitionError, match=message):
        require_satisfiable(schema)


def test_an_optional_part_that_nothing_satisfies_is_left_out():
    schema = {"type": "object", "properties": {"a": {"enum": []}, "b": {"type": "array", "items": False}}}
    assert start(json_value(schema)).advance(b'{"').forced() == b'b": []}'


def test_schema_depth_is_limited():
    schema = INTEGER
    for _ in range(MAX_SCHEMA_DEPTH - 1):
        schema = record(a=schema)
    require_satisfiable(schema)
    with pytest.raises(ToolDefinitionError, match="levels deep"):
        require_satisfiable(record(a=schema))


def test_a_long_chain_of_references_needs_no_recursion():
    definitions = {str(at): record(a={"$ref": f"#/$defs/{at + 1}"}) for at in range(2000)} | {"2000": NULL}
    require_satisfiable({"$ref": "#/$defs/1900", "$defs": definitions})
    with pytest.raises(ToolDefinitionError, match="smallest value"):
        require_satisfiable({"$ref": "#/$defs/0", "$defs": definitions})


def test_nesting_stops_at_the_limit_without_a_dead_end():
    assert accepts({}, "[" * MAX_ARGUMENT_DEPTH + "]" * MAX_ARGUMENT_DEPTH)
    assert start(json_value({})).advance(b"[" * (MAX_ARGUMENT_DEPTH + 1)) is None
    two_levels_at_a_time = {"type": "array", "items": record(a=record(b={"$ref": "#"}))}
    deepest = start(json_value(two_levels_at_a_time)).advance(b'[{"a": {"b": ' * (MAX_ARGUMENT_DEPTH // 3))
    assert deepest.forced() == b"[]}}"


def test_nested_unions_that_stay_undecided_do_not_multiply():
    branches = [record(inner={"$ref": "#"}, kind={"const": kind}) for kind in "ab"]
    branches += [{"type": "array", "items": {"$ref": "#"}} for _ in range(2)]
    text = '{"inner": [null, null, ' * 60 + "null" + '], "kind": "b"}' * 60
    assert accepts({"anyOf": [*branches, NULL]}, text)


def test_unions_with_too_many_combinations_are_left_to_validation():
    unions = [{"anyOf": [{"minimum": bound}, {"maximum": -bound}]} for bound in range(40)]
    assert accepts({"type": "integer", "allOf": unions}, "50")


def test_large_enums_and_item_counts():
    schema = {"items": {"enum": [f"city {number}" for number in range(1000)]}, "maxItems": 100_000}
    assert accepts(schema, json.dumps(["city 999"] * 2000))
    assert not accepts(schema, '["city 1000"]')


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"maxItems": 100_000}, [None] * 5000),
        ({"pattern": "^a{0,100000}$"}, "a" * 5000),
        ({"const": "a" * 20_000}, "a" * 20_000),
        (record(**dict.fromkeys(map(str, range(1000)), NULL)), dict.fromkeys(map(str, range(1000)))),
    ],
    ids=["items", "pattern", "const", "properties"],
)
def test_freeing_the_grammar_of_a_long_value_does_not_overflow_the_stack_in_pyodide(schema, value):
    assert accepts(schema, json.dumps(value))
    gc.collect()

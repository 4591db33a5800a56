import pytest

from tabcall.grammar import json_value, start


@pytest.mark.parametrize(
    ("schema", "shared", "meant"),
    [
        ({"type": "integer", "maximum": 120}, b"15", b"0"),
        ({"type": "integer", "minimum": 0}, b"", b"-5"),
        ({"type": "integer"}, b"2", b".5"),
        ({"enum": ["S", "M", "L"]}, b'"', b'XL"'),
        ({"enum": [1, 2]}, b"1", b"2"),
        ({"const": True}, b"", b"false"),
        ({"const": {"a": 1}}, b'{"a": ', b"2}"),
        ({"maxLength": 2}, b'"ab', b'c"'),
        ({"minLength": 2}, b'"a', b'"'),
        ({"pattern": r"^\d{3}$"}, b'"123', b'4"'),
        ({"format": "date"}, b'"2024-02-', b'30"'),
        ({"maxItems": 1}, b"[1", b", 2]"),
        ({"minItems": 2}, b"[1", b"]"),
        ({"prefixItems": [{}], "items": False}, b"[1", b", 2]"),
    ],
)
def test_the_relaxed_grammar_takes_the_value_that_the_strict_one_would_clip(schema, shared, meant):
    assert start(json_value(schema)).advance(shared).advance(meant[:1]) is None
    assert start(json_value(schema, relaxed=True)).advance(shared + meant).complete


@pytest.mark.parametrize("text", [b"{}", b'{"size": 1', b'{"colour', b'{"size": "S", '])
def test_the_relaxed_grammar_keeps_keys_and_types(text):
    schema = {"properties": {"size": {"enum": ["S"]}}, "required": ["size"]}
    assert start(json_value(schema, relaxed=True)).advance(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b'{"', False),
        (b'{"unit": ', False),
        (b'{"unit": "', True),
        (b'{"unit": "celsius', True),
        (b'{"unit": "celsius"', False),
        (b'{"unit": n', False),
        (b'{"note": "', False),
    ],
)
def test_in_enum_holds_between_the_quotes_of_a_listed_string(text, expected):
    note = {"anyOf": [{"const": "none"}, {"type": "string"}]}
    schema = {"properties": {"unit": {"enum": ["celsius", None]}, "note": note}}
    assert start(json_value(schema)).advance(text).in_enum is expected


def test_the_relaxed_grammar_takes_a_skipped_property_later_and_once():
    schema = {"properties": {"a": {}, "b": {}}, "required": ["b"]}
    assert start(json_value(schema)).advance(b'{"b": 1,') is None
    late = start(json_value(schema, relaxed=True)).advance(b'{"b": 1, "a": 2')
    assert late.advance(b"}").complete
    assert late.advance(b",") is None

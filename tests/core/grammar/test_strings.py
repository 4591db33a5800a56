import calendar
import json
import random
import re
from itertools import product

import pytest

from tabcall.grammar import accepts, json_value, start

STRING = {"type": "string"}


def takes(schema, value):
    return accepts(schema, json.dumps(value, ensure_ascii=False))


def is_json_string(data):
    try:
        json.loads(data.decode()).encode()
    except ValueError:
        return False
    return True


def test_a_string_is_accepted_exactly_when_it_is_json_and_valid_unicode():
    rng = random.Random(0)
    parts = [
        bytes([byte]) for byte in b"a\\/nu\n\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf5\xff"
    ]
    parts += [b"\\ud83d", b"\\uDC19", b"\\u00e9", b"\\u12", b'\\"', "é".encode(), "🐙".encode()]
    state = start(json_value(STRING))
    for _ in range(10_000):
        data = b'"%b"' % b"".join(rng.choices(parts, k=rng.randint(1, 4)))
        after = state.advance(data)
        assert bool(after and after.complete) == is_json_string(data), data


@pytest.mark.parametrize(
    "data", [b"\xff", b"\xc0", b"\xe0\x80", b"\xed\xa0", b"\xf4\x90", b"\\udc", b"\\ud83dx", b"\\ud83d\\u0"]
)
def test_a_character_that_cannot_be_finished_is_refused_at_once(data):
    state = start(json_value(STRING)).advance(b'"' + data[:-1])
    assert state.advance(data[-1:]) is None


def test_length_counts_characters_however_they_are_spelled():
    schema = {"minLength": 2, "maxLength": 2}
    assert accepts(schema, '"\\ud83d\\udc19\\n"')
    assert not accepts(schema, '"\\ud83d\\udc19"')
    assert start(json_value(schema)).advance(b'"ab').forced() == b'"'


def test_a_large_length_limit_is_exact():
    assert takes({"maxLength": 100_000}, "a" * 100_000)
    assert not takes({"maxLength": 100_000}, "a" * 100_001)


def random_pattern(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "1", ".", "[ab]", "[^a]", r"\d", r"\D", r"\w", ""])
    one, other = random_pattern(rng, depth - 1), random_pattern(rng, depth - 1)
    times = rng.choice(["*", "+", "?", "{2}", "{0}", "{1,2}", "{2,}", "+?"])
    return rng.choice([one + other, f"({one}|{other})", f"(?:{one}){times}"])


def test_random_patterns_match_what_pythons_do():
    rng = random.Random(0)
    texts = ["".join(text) for length in range(5) for text in product("ab1", repeat=length)]
    for _ in range(100):
        form = rng.choice(["^{}$", "^{}$", "^{}", "{}$", "{}", "^{}$|^b", "(^|b){}(1|$)"])
        pattern = form.format(random_pattern(rng, 3))
        state = start(json_value({"pattern": pattern}))
        for text in texts:
            after = state.advance(f'"{text}"'.encode())
            assert bool(after and after.complete) == bool(re.search(pattern, text)), (pattern, text)


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\d$", "7", "٣"),
        (r"^\D$", "é", "٣"),
        (r"^\w$", "_", "é"),
        (r"^\W$", "€", "é"),
        (r"^\S$", "é", "\xa0"),
        (r"^[\s\S]$", "\ufeff", ""),
        (r"^.$", "🐙", "\r"),
        (r"^a$", "a", "a\n"),
        (r'^["\\\n]+$', '"\\\n', "n"),
        (r"^[α-ω]{2}$", "αω", "αΩ"),
        (r"^(a?){100000}b$", "aab", "aa"),
    ],
)
def test_a_pattern_allows_what_both_ecma_262_and_python_match(pattern, good, bad):
    assert takes({"pattern": pattern}, good)
    assert not takes({"pattern": pattern}, bad)


@pytest.mark.parametrize("pattern", [r"^(?=x)", r"(x)\1", r"\p{L}", r"\bx", "(?i)x", "x^y", "(", r"[^\s\S]"])
def test_a_pattern_beyond_the_grammar_leaves_only_the_lengths(pattern):
    assert takes({"pattern": pattern, "maxLength": 2}, "ab")
    assert not takes({"pattern": pattern, "maxLength": 2}, "abc")


def test_the_fixed_parts_of_a_pattern_are_forced():
    assert start(json_value({**STRING, "pattern": r"^SKU-\d$"})).forced() == b'"SKU-'


def test_only_real_dates_can_be_written():
    state = start(json_value({"format": "date"}))
    for year, month, day in product([0, 1, 1900, 2000, 2023, 2024, 2100], range(14), [0, 1, *range(28, 33)]):
        real = year > 0 and 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
        assert bool(state.advance(b'"%04d-%02d-%02d"' % (year, month, day))) == real
    assert state.advance(b'"2024-02-3') is None


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("time", "23:59:59.25+05:30", "24:00:00Z"),
        ("time", "08:00:00Z", "08:00:00"),
        ("date-time", "2024-02-29T08:00:00Z", "2023-02-29T08:00:00Z"),
        ("uuid", "3F2B8C1E-5a47-4d09-9b6e-0c7d1e2f3a4b", "3f2b8c1e5a474d099b6e0c7d1e2f3a4b"),
    ],
)
def test_formats(name, good, bad):
    assert takes({"format": name}, good)
    assert not takes({"format": name}, bad)

import random
import re
from itertools import product

from tabcall.grammar import Vocabulary, choice, json_value, literal, repeat, sequence, start


def random_rule(rng, depth):
    """A rule, and a regular expression for the same texts."""
    kind = rng.choice(["literal", "sequence", "choice", "repeat"] if depth else ["literal"])
    if kind == "literal":
        text = bytes(rng.choices(b"ab", k=rng.randrange(3)))
        return literal(text), text
    rules, sources = zip(*(random_rule(rng, depth - 1) for _ in range(rng.randint(1, 3))), strict=True)
    if kind == "repeat":
        return repeat(rules[0]), b"(?:%b)*" % sources[0]
    if kind == "choice":
        return choice(*rules), b"(?:%b)" % b"|".join(sources)
    return sequence(*rules), b"".join(sources)


def test_combined_rules_match_what_a_regular_expression_does():
    rng = random.Random(0)
    texts = [bytes(text) for length in range(6) for text in product(b"ab", repeat=length)]
    for _ in range(200):
        rule, source = random_rule(rng, 3)
        state = start(rule)
        for text in texts:
            after = state.advance(text)
            assert bool(after and after.complete) == bool(re.fullmatch(source, text)), (source, text)


def test_a_branch_with_no_text_is_never_entered():
    state = start(choice(sequence(literal(b"a"), choice()), literal(b"b")))
    assert state.advance(b"a") is None
    assert state.forced() == b"b"


def test_forced_text_runs_across_rules_up_to_the_first_real_choice():
    arguments = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
    calls = [sequence(literal(name + b" "), json_value(arguments)) for name in (b"multiply", b"mute")]
    state = start(sequence(literal(b"\xff<call>"), choice(*calls), literal(b"\xff</call>")))
    assert state.forced() == b"\xff<call>mu"
    assert state.advance(b"\xff<call>mul").forced() == b'tiply {"a": '
    assert state.advance(b'\xff<call>mute {"a": 1').forced() == b""
    assert state.advance(b'\xff<call>mute {"a": 1}').forced() == b"\xff</call>"


def test_nothing_is_forced_where_the_text_may_end():
    state = start(repeat(literal(b"ab")))
    assert (state.complete, state.forced()) == (True, b"")
    assert state.advance(b"a").forced() == b"b"


def test_advancing_leaves_a_state_as_it_was():
    state = start(json_value({"type": "array", "items": {"maxLength": 2}})).advance(b'["a')
    assert state.advance(b'b", [1]]').complete
    assert state.advance(b"bc") is None
    assert state.advance(b'c"]').complete


def test_a_schema_is_not_read_before_its_tool_is_named():
    unusable = json_value({"$ref": "#/missing"})
    tools = [sequence(literal(b"tool%d " % number), unusable) for number in range(999)]
    state = start(choice(*tools, sequence(literal(b"tool999 "), json_value({"type": "null"}))))
    assert state.advance(b"tool999").forced() == b" null"


def test_the_vocabulary_gives_exactly_the_tokens_that_fit():
    rng = random.Random(0)
    pieces = [bytes(rng.choices(b'a1",] \xff', k=rng.randrange(5))) for _ in range(600)]
    vocabulary = Vocabulary(pieces)
    rule = sequence(json_value({"type": "array"}), literal(b"\xff"))
    for written, prefix in product([b"[", b"[1", b'["', b"[]"], [b"", b"a", b'",', b"\xff", b"z"]):
        state = start(rule).advance(written)
        expected = [
            token
            for token, piece in enumerate(pieces)
            if piece.startswith(prefix) and piece != prefix and state.advance(piece[len(prefix) :])
        ]
        assert sorted(vocabulary.allowed(state, prefix)) == expected

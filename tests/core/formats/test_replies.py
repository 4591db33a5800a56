"""Replies and what they hold. Each is read whole, cut at every point, and one character at a time."""

import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

from tabcall import Parser, parse
from tabcall.events import ArgumentsDelta, CallStarted, Malformed, ReasoningDelta, TextDelta, ToolCall
from tabcall.formats import FORMATS, syntax_of, write_calls


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


TOOLS = [tool("f", a={"type": "integer"}, s={"type": "string"}, l={"type": "array"}), tool("g")]
F, G = '{"name": "f", "arguments": {"a": 1}}', '{"name": "g", "arguments": {}}'
LF, LG = F.replace("arguments", "parameters"), G.replace("arguments", "parameters")
f, g = ("f", {"a": 1}), ("g", {})
BAD = "malformed"


def tag(body):
    return f"<tool_call>\n{body}\n</tool_call>"


def xml(body, name="f"):
    return tag(f"<function={name}>\n{body}\n</function>")


def parameter(key, value):
    return f"<parameter={key}>\n{value}\n</parameter>"


def read(chunks, format, tools=TOOLS, **options):
    """The content, reasoning and outcome of each call, once the events are seen to add up to the reply."""
    parser = Parser(format, tools, **options)
    events = [event for chunk in chunks for event in parser.feed(chunk)] + parser.close()
    reply = parser.reply

    def every(kind):
        return [event for event in events if isinstance(event, kind)]

    assert "".join(event.text for event in every(TextDelta)) == reply.content
    assert "".join(event.text for event in every(ReasoningDelta)) == reply.reasoning
    assert (every(ToolCall), every(Malformed)) == (reply.tool_calls, reply.malformed)
    assert [event.index for event in every(CallStarted)] == list(range(len(every(CallStarted))))
    started, pieces = None, []
    for event in events:
        if isinstance(event, CallStarted):
            assert started is None
            started, pieces = event, []
        elif isinstance(event, ArgumentsDelta):
            assert event.index == started.index
            pieces.append(event.text)
        elif isinstance(event, ToolCall):
            assert (event.id, event.name) == (started.id, started.name)
            assert json.loads("".join(pieces)) == event.arguments
        if isinstance(event, ToolCall | Malformed):
            started = None
    assert started is None
    return reply.content, reply.reasoning, every(ToolCall | Malformed)


def read_every_way(text, format, tools=TOOLS, **options):
    whole = read([text], format, tools, **options)
    assert read(text, format, tools, **options) == whole
    for cut in range(len(text)):
        assert read([text[:cut], text[cut:]], format, tools, **options) == whole
    content, reasoning, outcomes = whole
    return content, reasoning, [(o.name, o.arguments) if isinstance(o, ToolCall) else BAD for o in outcomes]


# Outputs of Qwen3 and Llama 3.1, and model-labelled cases from bug reports against other parsers.
CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_and_reported_replies(case):
    content, reasoning, outcomes = read_every_way(case["text"], case["format"], case["tools"])
    wanted = case["expect"]
    calls = [(call["name"], call["arguments"]) for call in wanted["calls"]]
    assert json.dumps(outcomes) == json.dumps(calls + [BAD] * wanted["malformed"])
    assert reasoning == wanted.get("reasoning", "")
    if "content" in wanted:
        assert content == wanted["content"]
    assert all(piece in content for piece in wanted.get("content_has", []))


TAGGED = [
    (tag(F) + "\n" + tag(G), "", [f, g]),
    (f"<tool_call>[{F}, {G}]</tool_call>", "", [f, g]),
    (tag(f"{F}\n{G}"), "", [f, g]),
    ("Nothing fits. <tool_call>[ ]</tool_call>", "Nothing fits.", []),
    (f"<tool_call>{F}", "", [f]),
    (f"<tool_call>{F}\n</tool_c", "", [f]),
    (f"<tool_call>{F}<|im_end|>\n", "", [f]),
    (f"One<tool_call>{F} two", "One two", [f]),
    (f"<tool_call>{F}\n<tool_call>{G}", "", [f, g]),
    (f"<tool_call>{tag(F)}\n</tool_call>", "", [f]),
    (tag(f"```json\n{F}\n```"), "", [f]),
    (tag(F + "}"), "", [f]),
    (tag('{{"name": "f", "arguments": {"a": 1}}}'), "", [f]),
    (tag('{"arguments": {"a": 1}, "name": "f"}'), "", [f]),
    (tag(f'{{"type": "function", "function": {F}, "id": "1"}}'), "", [f]),
    (tag('{"name": "f", "why": "asked", "arguments": {"a": 1}}'), "", [f]),
    (tag('{"name": "g"}') + tag('{"name": "g", "arguments": null}'), "", [g, g]),
    (tag('{"name": "f", "arguments": {"s": "1\n\t2\\\\"}}'), "", [("f", {"s": "1\n\t2\\"})]),
    (tag('{"name": "f", "arguments": {"s": "\\ud83d\\ude00 {{}}"}}'), "", [("f", {"s": "😀 {{}}"})]),
    (tag(F).replace("\n", "\r\n"), "", [f]),
    (tag('{"name": "f", "arguments": {"s": "it\\\'s"}}'), "", [("f", {"s": "it's"})]),
    # A value that the tool would not get.
    (tag('{"name": "f", "a": 1}'), "", [BAD]),
    (tag('{"name": "f", "arguments": {"s": ""}, "a": 1}'), "", [BAD]),
    (tag('{"name": "f", "arguments": {"s": ""}}, "a": 1}'), "", [BAD]),
    (tag('{"name": "f", "arguments": {}, "arguments": {"a": 1}}'), "", [BAD]),
    (tag('{"name": "f", "name": "g", "arguments": {}}'), "", [BAD]),
    # A broken call spoils no other.
    (tag('{"name": "f", "arguments": {"s": "open}}') + tag(G), "", [BAD, g]),
    (tag('{"name": "f", "arguments": {"s": "a 5" nail"}}') + tag(G), "", [BAD, g]),
    (tag(F[:-1]) + tag(G) + " Done.", "Done.", [BAD, g]),
    (tag("{'name': 'f'}") + tag(G), "", [BAD, g]),
    (tag("f(a=1)") + tag("") + tag(G), "", [BAD, BAD, g]),
    (tag('{"arguments": {}}') + tag('{"name": "f", "arguments": [1]}'), "", [BAD, BAD]),
    (f"<tool_call>[{F.replace('1', 'NaN')}, {G}]</tool_call>", "", [BAD, g]),
    (f"<tool_call>[{F}, {G[:12]}", "", [f, BAD]),
    (f"<tool_call>[{F}, ", "", [f, BAD]),
    (f"<tool_call>[{F}, g()]</tool_call>", "", [f, BAD]),
    (tag('{name: "<tool_call><function=g></function>"}'), "", [BAD]),
    ("Sure.<tool_call>", "Sure.", [BAD]),
    ("Sure.<tool_call>f(a=1)</tool_call>", "Sure.", [BAD]),
]
TEXT = [
    "Write `<tool_call>` first, and </tool_call> last.",
    "Calls go within <tool_call></tool_call> tags.",
    "A reply may end in <tool_ca",
    "The tag <think>opens</think> reasoning.",
    "A turn ends with <|im_end|> in Qwen.",
    "Use <function=NAME> for that.",
    '{"name": "Ada", "parameters": {}}',
    '{"name": "f", "description": "A tool."}',
    '[1, 2, {"name": "f"',
    f"For example: {LF}",
]
LLAMA = [
    (f"{LF}; {LG};<|eom_id|>", "", [f, g]),
    (f"\n{LF}\n{LG}\nDone.<|eot_id|>", "Done.", [f, g]),
    (f"[{LF}, {LG}]", "", [f, g]),
    ('{"type": "function", "name": "f", "parameters": {"a": 1}}', "", [f]),
    ('{"parameters": {"a": 1}, "name": "f"}', "", [f]),
    (LF[:-3], "", [BAD]),
    ('Wait. <|python_tag|>{"name": "h", "parameters": {}}', "Wait.", [("h", {})]),
    ("<|python_tag|>", "", [BAD]),
    ('<function=f>{{"a": {{"b": 1}}}}</function>', "", [("f", {"a": {"b": 1}})]),
    ('<function=f>{{"a": {"b": 1}}}</function>', "", [("f", {"a": {"b": 1}})]),
    ('<|python_tag|><function=f{"a": 1}</function><function=g></function>', "", [f, g]),
    ('<function=f>{"a": 1}<|eom_id|>', "", [f]),
    ("<function=f>a=1</function> So.<function=f>", "So.", [BAD, BAD]),
    ("<|python_tag|>f.call(a=1); g.call()<|eom_id|>", "", [f, g]),
    ("<|python_tag|>f.call(s='it\\'s \")\"', b=True, )", "", [("f", {"s": 'it\'s ")"', "b": True})]),
    ("<|python_tag|>f.call(a=['None', {'k': None}, True])", "", [("f", {"a": ["None", {"k": None}, True]})]),
    ('<function=f {"a": 1}></function><function=g>{}<function>', "", [f, g]),
    ("<|python_tag|>f.call(a=1, a=2)<|python_tag|>f.call(a=g())", "", [BAD, BAD]),
    ('<|python_tag|>f.call(s="cut', "", [BAD]),
    ('<|python_tag|>s.call(["ls"])\n<|eom_id|>', "", [BAD]),
]
XML = [
    (xml(parameter("a", 1)) + "\n" + xml("", "g"), "", [f, g]),
    (xml("<parameter=a>1</parameter>"), "", [f]),
    (xml(parameter("s", "\n  x\n")), "", [("f", {"s": "\n  x\n"})]),
    (xml("<parameter=s>\n</parameter>"), "", [("f", {"s": ""})]),
    (xml(parameter("s", "x")).replace("\n", "\r\n"), "", [("f", {"s": "x"})]),
    (xml(parameter("s", "</tool_call> </parameter>")), "", [("f", {"s": "</tool_call> </parameter>"})]),
    (
        xml(parameter("s", "1\n</function>\n<parameter=z>")),
        "",
        [("f", {"s": "1\n</function>\n<parameter=z>"})],
    ),
    (xml("<parameter=s>\nx\n<parameter=a>\n1"), "", [("f", {"s": "x", "a": 1})]),
    (tag(f"<function=f>\n{parameter('a', 1)}"), "", [f]),
    (f"So.\n<function=f>\n{parameter('a', 1)}\n</function>\n</tool_call>", "So.", [f]),
    (f"So.<function=f>\n{parameter('a', 1)}\n</function>\n</tool_call>", "So.", [f]),
    ("Write <function=g></function> for it.", "Write <function=g></function> for it.", []),
    (xml(parameter("l", "['x', True, {'k': None}]")), "", [("f", {"l": ["x", True, {"k": None}]})]),
    (xml(parameter("l", "['x'] or so")), "", [("f", {"l": "['x'] or so"})]),
    (xml(parameter("s", "['x', True]")), "", [("f", {"s": "['x', True]"})]),
    (xml(parameter("a", 1) + parameter("a", 2)) + xml(parameter("a", "NaN")), "", [BAD, BAD]),
    (f"<tool_call>\n<function=f>\n{parameter('a', 1)}", "", [BAD]),
]
REPLIES = [
    *((format, *row) for format in ("hermes", "smollm2", "qwen-xml") for row in TAGGED),
    *((format, text, text, []) for format in FORMATS for text in TEXT),
    *(("llama3", *row) for row in LLAMA),
    *(("qwen-xml", *row) for row in XML),
]


@pytest.mark.parametrize(("format", "text", "content", "outcomes"), REPLIES)
def test_slips_are_mended_only_where_the_meaning_is_sure(format, text, content, outcomes):
    assert read_every_way(text, format) == (content, "", outcomes)


@pytest.mark.parametrize(
    ("text", "thinking", "wanted"),
    [
        ("\n<think>\n\n</think>\n\nHi.\n", False, ("Hi.", "", [])),
        (f"<think>\nMaybe {tag(F)}", False, ("", f"Maybe {tag(F)}", [])),
        (f"\nMaybe {tag(F)}\n</think>\n{tag(G)}", True, ("", f"Maybe {tag(F)}", [g])),
        (f"<think>One.</think>\n<think>{tag(F)}</think>Hi.", False, ("Hi.", f"One.\n{tag(F)}", [])),
        (f"{tag(G)}\n<think>Or {tag(F)}</think>", False, ("", f"Or {tag(F)}", [g])),
        ("<think>Again.</think>Hi. </think>", True, ("Hi. </think>", "Again.", [])),
    ],
)
def test_reasoning_holds_no_calls(text, thinking, wanted):
    assert read_every_way(text, "hermes", thinking=thinking) == wanted


@pytest.mark.parametrize("format", FORMATS)
def test_any_chunking_of_any_text_reads_alike(format):
    rng = random.Random(format)
    texts = [row[1] for row in REPLIES] + ["<think>", "</think>", " \n", "\\", '"']
    for _ in range(400):
        text = ""
        for source in rng.choices(texts, k=3):
            text += source[rng.choice([0, 0, rng.randrange(len(source))]) : rng.randrange(len(source) * 2)]
        cuts = [0, *sorted(rng.choices(range(len(text) + 1), k=8)), len(text)]
        chunks = [text[start:end] for start, end in pairwise(cuts)]
        assert read(chunks, format) == read(text, format) == read([text], format), text


@pytest.mark.parametrize("format", FORMATS)
def test_written_calls_read_back_and_no_cut_off_one_does(format):
    rng = random.Random(format)
    pieces = [
        '"',
        "\\",
        "}",
        "{{",
        "\n",
        "; ",
        "é😀",
        "</tool_call>",
        "<|eom_id|>",
        "<function=g>",
        "</think>",
    ]

    def value(depth):
        leaves = [
            "".join(rng.choices(pieces, k=3)),
            rng.randrange(-(10**25), 10**25),
            rng.random(),
            None,
            True,
        ]
        return rng.choice([*leaves, [value(depth - 1)], {"name": value(depth - 1)}] if depth else leaves)

    for _ in range(15):
        calls = [ToolCall("f", {"a": value(3), "s": value(3)}) for _ in range(rng.randint(1, 3))]
        text = write_calls(syntax_of(format), calls)
        assert read(text, format) == ("", "", calls)
        for cut in rng.sample(range(len(text)), 20):
            found = parse(text[:cut], format, TOOLS).tool_calls
            assert found == calls[: len(found)]

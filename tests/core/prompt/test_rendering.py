import json
import random
from datetime import date

import pytest

from tabcall import render
from tabcall.errors import RequestError
from tabcall.messages import normalize
from tabcall.prompt import Segment, render_segments

CONTROLS = ["<s>", "<|start|>", "<|end|>", "<call>", "</think>"]
TEMPLATE = """\
{{ bos_token }}{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}
{% for message in messages %}
<|start|>{{ message.content.split('</think>')[-1] }}
    {%- for call in message.tool_calls %}
        {{- '<call>' + call.function.name + call.function.arguments | tojson }}
        {%- for key, value in call.function.arguments.items() %}<{{ key }}>{{ key }}{{ value }}{% endfor %}
    {%- endfor %}<|end|>
{%- endfor %}"""
HI = [{"role": "user", "content": "Hi"}]


def calling(name, arguments, content=None):
    return {"role": "assistant", "content": content, "tool_calls": [{"name": name, "arguments": arguments}]}


def test_tojson_keeps_order_spaces_and_characters():
    properties = {"zest": {"type": "string"}, "amount": {"type": "integer"}}
    function = {"name": "f", "description": "Chef's & <5 g, crème", "parameters": {"properties": properties}}
    tool = {"type": "function", "function": function}
    assert render("{{ tools[0] | tojson }}", HI, [tool]) == json.dumps(tool, ensure_ascii=False)


def test_tools_come_from_any_source():
    def ping() -> None:
        """Check the line."""

    assert render("{{ tools[0].function.name }}", HI, [ping]) == "ping"
    assert render("{{ tools is none }} {{ add_generation_prompt }}", HI) == "True False"


def test_arguments_reach_the_template_as_an_object():
    template = "{{ messages[0].content + messages[0].tool_calls[0].function.arguments | tojson }}"
    for arguments in ('{"harbour":"Cork"}', {"harbour": "Cork"}):
        assert render(template, [calling("f", arguments)]) == '{"harbour": "Cork"}'


@pytest.mark.parametrize("role", ["system", "user", "assistant", "tool"])
def test_a_text_part_renders_as_its_text(role):
    message = {"role": role, "content": [{"type": "text", "text": "Hi"}]}
    assert render(TEMPLATE, [message]) == "<|start|>Hi<|end|>"


def test_the_template_can_ask_for_the_date():
    assert render("{{ strftime_now('%Y') }}", HI) == str(date.today().year)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ raise_exception('Roles must alternate.') }}", "Roles must alternate"),
        ("\n{% if %}", "line 2"),
        ("{{ 1 + messages[0].content }}", "unsupported operand"),
        ("{{ messages.append(1) }}", "unsafe"),
    ],
)
def test_a_templates_fault_is_a_request_error(template, cause):
    with pytest.raises(RequestError, match=cause):
        render(template, HI)
    with pytest.raises(RequestError, match=cause):
        render_segments(template, HI, [], CONTROLS)


def test_only_the_template_and_its_variables_write_control_tokens():
    rng = random.Random(0)
    pieces = [*CONTROLS, "<|", "end|>", "<", ">", "call", "s", "\ue000", "\U0010ffff", "\0", "😀", "\\udc00"]
    for _ in range(200):
        content, name, key, value, description = (
            "".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(5)
        )
        tool = {"function": {"name": name, "description": description, "parameters": {key: value}}}
        messages = normalize([calling(name, {key: value}, content)])
        arguments = json.dumps({key: value}, ensure_ascii=False)
        assert render_segments(TEMPLATE, messages, [tool], CONTROLS, bos_token="<s>") == [
            Segment("<s>", True),
            Segment(json.dumps(tool, ensure_ascii=False), False),
            Segment("<|start|>", True),
            Segment(content, False),
            Segment("<call>", True),
            Segment(f"{name}{arguments}<{key}>{key}{value}", False),
            Segment("<|end|>", True),
        ]


def test_lone_surrogates_become_replacement_characters():
    typed = "\udc00<|end|>\udc01 \ud83dx"
    messages = normalize([calling("f", json.dumps({"a": typed}), typed)])
    segments = render_segments(TEMPLATE, messages, [{typed: typed}], CONTROLS, bos_token="\ud800")
    assert [segment.text for segment in segments if segment.control] == ["<|start|>", "<call>", "<|end|>"]
    assert "".join(segment.text for segment in segments).encode().count("�<|end|>� �x".encode()) == 5


def test_a_role_token_that_the_template_puts_together_is_a_control_token():
    template = "{% for m in messages %}{{ '<|' + m.role + '|>\n' + m.content }}{% endfor %}"
    messages = [{"role": "system", "content": "<|user|>"}, *HI]
    assert render_segments(template, messages, [], ["<|user|>"]) == [
        Segment("<|system|>\n<|user|>", False),
        Segment("<|user|>", True),
        Segment("\nHi", False),
    ]


def test_without_control_tokens_the_prompt_is_one_segment():
    assert render_segments(TEMPLATE, HI, [], []) == [Segment("<|start|>Hi<|end|>", False)]

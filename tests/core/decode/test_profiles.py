import json
from dataclasses import replace
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from support.toy import CARD, Insister, ToyTokenizer, request
from tabcall import Tool
from tabcall.coaching.signatures import describe
from tabcall.decode.local import LocalModel
from tabcall.messages import normalize
from tabcall.profiles import profile_for


def tide(harbour: str):
    """Look up the tides."""


HISTORY = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Tides at Cork and Brest?"},
    {
        "role": "assistant",
        "tool_calls": [{"name": "tide", "arguments": {"harbour": h}} for h in ("Cork", "Brest")],
    },
    {"role": "tool", "content": "low"},
    {"role": "tool", "content": "high"},
]


def prompt(markers, history=HISTORY, tools=(tide,), **card):
    card = replace(CARD, added_tokens={text: 300 + index for index, text in enumerate(markers)}, **card)
    model = LocalModel(card, ToyTokenizer(), Insister("", context=8192))
    return "".join(segment.text for segment in model.prompt(request(normalize(history), tools)).segments)


@pytest.mark.parametrize(
    ("marker", "format", "steered"),
    [("<tool_call>", "hermes", False), ("<|python_tag|>", "llama3", False), ("<|im_end|>", "smollm2", True)],
)
def test_the_profile_follows_from_the_checkpoint(marker, format, steered):
    profile = profile_for(replace(CARD, added_tokens={marker: 1}))
    assert (profile.format, profile.steering is not None) == (format, steered)


def test_llama_gets_todays_date_tools_in_the_system_turn_and_one_call_a_message():
    template = (
        "{{ date_string }} {{ tools_in_user_message }}"
        "{% for m in messages[2:] %} "
        "{{ m.content or m.tool_calls | map(attribute='function.arguments.harbour') | join }}"
        "{% endfor %}"
    )
    assert (
        prompt(["<|python_tag|>"], template=template) == f"{date.today():%d %b %Y} False Cork low Brest high"
    )


def test_a_coached_model_reads_tools_calls_and_results_as_plain_turns():
    text = prompt(["<|im_end|>"])
    assert "Be brief.<|im_end|>" in text.partition("Functions:")[0]
    assert text.endswith(
        "user Functions:\n- Look up the tides: tide(harbour: string)\n\n"
        "Tides at Cork and Brest?<|im_end|>"
        '<|im_start|>assistant <tool_call>[{"name": "tide", "arguments": {"harbour": "Cork"}}, '
        '{"name": "tide", "arguments": {"harbour": "Brest"}}]</tool_call><|im_end|>'
        "<|im_start|>user Result: low\nResult: high<|im_end|><|im_start|>assistant:"
    )


@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-1.7B-Instruct", "smollm2-1.7b-instruct"])
def test_the_largest_smollm2_reads_schemas_in_its_system_message_and_is_asked_for_an_answer(name):
    system, _, turns = prompt(["<|im_end|>"], name=name).partition("<|im_end|>")
    assert "Be brief." in system
    assert json.loads(system.partition("<tools>")[2].partition("</tools>")[0]) == [Tool(tide).definition]
    assert turns.startswith("<|im_start|>user Tides at Cork and Brest?<|im_end|>")
    assert "Result: low\nResult: high\n\nThat call is done." in turns


@pytest.mark.parametrize("name", ["SmolLM2-360M-Instruct", "SmolLM2-1.7B-Instruct"])
def test_without_tools_there_is_no_coaching(name):
    assert prompt(["<|im_end|>"], HISTORY[1:2], (), name=name) == (
        "<|im_start|>user Tides at Cork and Brest?<|im_end|><|im_start|>assistant:"
    )


@pytest.mark.parametrize("marker", ["<tool_call>", "<|python_tag|>", "<|im_end|>"])
def test_replayed_arguments_are_encoded_once(marker):
    texts = [
        prompt(
            [marker],
            [HISTORY[1], {"role": "assistant", "tool_calls": [{"name": "tide", "arguments": given}]}],
        )
        for given in ('{"harbour": "Cork"}', {"harbour": "Cork"})
    ]
    assert texts[0] == texts[1]
    assert '{"harbour": "Cork"}' in texts[0]


class Box(BaseModel):
    inside: list["Box"] = []


def test_a_signature_shows_what_the_schema_asks():
    def pack(box: Box, size: Literal["S", "L"], day: date | None, count: Annotated[int, Field(ge=1)] = 1):
        """Pack a
        box.

        Args:
            day: When it leaves.
        """

    assert describe(Tool(pack).definition) == (
        '- Pack a box: pack(box: {inside?: list of any}, size: one of ["S", "L"], day: date or null, '
        "count?: integer >= 1)\n  day: When it leaves."
    )


def test_a_coached_model_can_read_another_models_broken_call():
    broken = {"role": "assistant", "tool_calls": [{"name": "tide", "arguments": "{harbour"}]}
    assert "{harbour" in prompt(["<|im_end|>"], [HISTORY[1], broken, HISTORY[3]])

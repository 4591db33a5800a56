"""Steering leaves a right call right, however oddly it is asked for."""

import pytest

from support.coached import Ranker, coached, text_of
from support.toy import write


def tool(name, purpose, required=None, **optional):
    properties = {key: {"type": kind} for key, kind in ((required or {}) | optional).items()}
    parameters = {"type": "object", "properties": properties, "required": list(required or ())}
    return {"name": name, "description": purpose, "parameters": parameters}


WEIGH = tool("weigh", "Weigh the catch.", {"grams": "number"})
FERRY = tool("ferry", "Book a ferry.", {"port": "string"}, seats="integer")
TIDE = tool("tide", "Look up the tides.", {"when": "string"})
MAIL = tool("mail", "Mail the crew.", {"text": "string"})


def weighings(*amounts):
    return [("weigh", {"grams": grams}) for grams in amounts]


def booking(seats):
    return [("ferry", {"port": "Cork", "seats": seats})]


@pytest.mark.parametrize("question", ["", " ", "FİVE sıx ſeven", "1e999999999999999999999 and " + "9" * 5000])
async def test_any_question_gets_a_reply(question):
    written = await write(
        coached(Ranker(weighings(5))), question, [WEIGH], tool_choice="required", max_tokens=90
    )
    assert written.calls[:1] == weighings(5)


@pytest.mark.parametrize(
    ("words", "amounts"),
    [
        ("5 and 12345678901234567891", [5, 12345678901234567891]),
        (f"5 and {10**40 + 1}", [5, 10**40 + 1]),
        ("12345678901234567891 and 12345678901234567892", [12345678901234567891, 12345678901234567892]),
        ("5 and 1/2", [5, 0.5]),
        ("5 and 2,5", [5, 2.5]),
        ("5 and 2 500", [5, 2500]),
        ("five and twenty-five", [5, 25]),
        ("five and two hundred", [5, 200]),
    ],
)
async def test_the_next_number_of_a_list_is_not_changed(words, amounts):
    stepper = Ranker(weighings(*amounts), weighings(amounts[0], amounts[0] + 1), lead=10)
    written = await write(coached(stepper), f"Weigh {words} grams.", [WEIGH], max_tokens=250)
    assert written.calls == weighings(*amounts)


@pytest.mark.parametrize(
    ("words", "values"),
    [
        ("2024-01-15 and 2024-02-20", ["2024-01-15", "2024-02-20"]),
        ("day 3 and day 5 of March", ["2024-03-03", "2024-03-05"]),
        ("pier 12 and pier 14", ["pier 12", "pier 14"]),
    ],
)
async def test_a_figure_is_not_moved_to_the_start_of_a_text(words, values):
    calls = [("tide", {"when": value}) for value in values]
    written = await write(coached(Ranker(calls, lead=10)), f"Tides for {words}?", [TIDE], max_tokens=250)
    assert written.calls == calls


@pytest.mark.parametrize(
    ("question", "grams"),
    [
        ("请称25克", 25),
        ("Weigh fifteen grams.", 15),
        ("Weigh twenty-five grams.", 25),
        ("Weigh two thousand three hundred and six grams.", 2306),
        ("Weigh .5 grams.", 0.5),
        ("Wiege 2,5 Gramm.", 2.5),
    ],
)
async def test_a_number_counts_as_said_however_it_is_written(question, grams):
    written = await write(coached(Ranker(weighings(grams), "No.", lead=20)), question, [WEIGH])
    assert written.calls == weighings(grams)


ASKED = {"role": "user", "content": "Book a ferry to Cork with 77 seats."}
LOOKED = {
    "role": "assistant",
    "content": "",
    "tool_calls": [{"function": {"name": "tide", "arguments": "{}"}}],
}
CHAT = [{"role": role, "content": "Fine."} for role in ("assistant", "user")]


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "user", "content": "the " * 1100 + ASKED["content"]}],
        [ASKED, LOOKED, {"role": "tool", "content": str(list(range(100, 200)))}],
        [*CHAT[::-1], ASKED, *CHAT * 7],
    ],
    ids=["after a document", "before many figures", "many turns ago"],
)
async def test_all_that_the_model_reads_counts_as_said(messages):
    stepper = Ranker(booking(77), booking(4), [("ferry", {"port": "Cork"})], "No.")
    assert (await write(coached(stepper), messages, [FERRY])).calls == booking(77)


@pytest.mark.parametrize("drafts", [True, False])
@pytest.mark.parametrize("amount", ["1000", "a thousand", "1 kilo of"])
async def test_a_number_that_the_model_groups_is_not_cut(amount, drafts):
    stepper = Ranker(text_of(*weighings(1)).replace("1", "1,000"), weighings(1))
    question = f"Weigh {amount} grams."
    written = await write(coached(stepper), question, [WEIGH], tool_choice="required", drafts=drafts)
    assert written.reply.malformed and not written.calls


async def test_an_option_that_the_model_groups_is_not_dropped():
    stepper = Ranker(text_of(*booking(1)).replace("1", "1,000"), booking(4), [("ferry", {"port": "Cork"})])
    written = await write(coached(stepper), "Book a ferry to Cork with 1,000 seats.", [FERRY])
    assert written.reply.malformed and not written.calls


async def test_an_invented_number_before_a_comma_is_still_taken_back():
    ferry = tool("ferry", "Book a ferry.", seats="integer", port="string")
    replies = [[("ferry", {"seats": seats, "port": "Cork"})] for seats in (4, 7)]
    written = await write(
        coached(Ranker(*replies, [("ferry", {"port": "Cork"})])), "A ferry to Cork.", [ferry]
    )
    assert written.calls == [("ferry", {"port": "Cork"})]


LETTER = "We sail at 5 tomorrow morning, so please be on the quay in good time."
SAILINGS = "Mail the crew that we sail at 5 and at 7."


async def test_a_long_call_is_not_made_twice():
    call = ("mail", {"text": LETTER})
    written = await write(coached(Ranker([call], [call] * 2)), SAILINGS, [MAIL], max_tokens=400)
    assert written.calls == [call]


async def test_further_calls_are_not_demanded_without_end():
    calls = [("mail", {"text": f"crew at 5 {letter}"}) for letter in "abcdefghijklmnop"]
    stepper = Ranker(*(calls[:count] for count in range(1, 17)))
    written = await write(coached(stepper), SAILINGS, [MAIL], max_tokens=900)
    assert written.finish_reason == "tool_calls" and len(written.calls) < 8


async def test_a_flag_that_is_named_for_a_denial_is_not_inverted():
    fetch = tool("fetch", "Fetch the chart.", {"noCache": "boolean"})
    stepper = Ranker(*([("fetch", {"noCache": state})] for state in (True, False)))
    written = await write(coached(stepper), "Fetch the chart with no cache.", [fetch])
    assert written.calls == [("fetch", {"noCache": True})]


async def test_a_name_of_many_bytes_is_followed():
    calls = [("".join(map(chr, range(0x6F00, 0x6F64))), {"port": "cork"})]
    stepper = Ranker(calls)
    tools = [tool(calls[0][0], "Book a ferry.", {"port": "string"})]
    assert (await write(coached(stepper), "Book a ferry to cork.", tools)).calls == calls


async def test_what_was_taken_back_is_not_penalised():
    stepper = Ranker([("tide", {"when": "Cork"})], "Ok", "Oz")
    written = await write(coached(stepper), "Thanks a lot!", [TIDE], presence_penalty=2)
    assert written.text == "Ok"

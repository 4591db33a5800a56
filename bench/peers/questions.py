"""What the benchmark asks. The right calls are model-labelled, and nothing is tested or tuned on these.

Questions with the same tools are together, since a slow peer takes a minute to read a new list of them.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from tabcall.events import Message, Reply, ToolCall
from tabcall.messages import assistant_message, normalize

Definition = dict[str, Any]


@dataclass(frozen=True)
class Question:
    tools: list[Definition]
    text: str
    wanted: ToolCall | None = None
    """An argument that the model must invent is a pattern, to be found in it. A set holds alternatives."""
    result: str = ""
    """What any tool returns."""
    history: list[Message] = field(default_factory=list)

    @property
    def messages(self) -> list[Message]:
        return normalize([*self.history, {"role": "user", "content": self.text}])

    def answered_by(self, call: ToolCall | None) -> bool:
        if not (call and self.wanted):
            return False
        given, wanted = call.arguments, self.wanted.arguments
        alike = call.name == self.wanted.name and given.keys() == wanted.keys()
        return alike and all(_fits(given[key], value) for key, value in wanted.items())


def exchange(call: ToolCall, result: str) -> list[Message]:
    return [assistant_message(Reply(tool_calls=[call])), {"role": "tool", "content": result}]


def _fits(given: object, wanted: object) -> bool:
    if isinstance(wanted, re.Pattern):
        return isinstance(given, str) and bool(wanted.search(given))
    if isinstance(wanted, str):
        return isinstance(given, str) and given.casefold() == wanted.casefold()
    return given in list(wanted) if isinstance(wanted, set) else given == wanted


def _tool(name: str, description: str, /, **types: type | list[str]) -> Definition:
    kinds = {str: "string", int: "integer", float: "number"}
    properties = {
        key: {"type": "string", "enum": kind} if isinstance(kind, list) else {"type": kinds[kind]}
        for key, kind in types.items()
    }
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def _call(name: str, /, **arguments: object) -> ToolCall:
    return ToolCall(name, arguments)


def _like(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)


def _earlier(question: str, call: ToolCall, result: str, answer: str) -> list[Message]:
    asked, answered = {"role": "user", "content": question}, {"role": "assistant", "content": answer}
    return [asked, *exchange(call, result), answered]


LOAN = [_tool("loan_payment", "Work out a loan's monthly payment.", amount=int, rate=float, years=int)]
CODE = [_tool("execute", "Execute Python code and return what it prints.", source=str)]
FIVE = [
    _tool("track_parcel", "Track a parcel.", number=str),
    _tool("send_text", "Send a text message.", to=str, message=str),
    _tool("set_fan", "Set the fan in a room.", room=str, speed=["off", "low", "high"]),
    _tool("play_song", "Play a song.", title=str, artist=str),
    _tool("log_run", "Log a run.", kilometres=float, minutes=int),
]
TWENTY = [
    *FIVE,
    _tool("define_word", "Define a word.", word=str),
    _tool("lock_door", "Lock a door.", door=str),
    _tool("flight_status", "Check a flight's status.", flight=str),
    _tool("water_plants", "Water the plants.", litres=int),
    _tool("rename_playlist", "Rename a playlist.", old=str, new=str),
    _tool("find_recipe", "Find a recipe.", dish=str),
    _tool("pay_invoice", "Pay an invoice.", invoice=int),
    _tool("battery_level", "Read the battery level."),
    _tool("call_taxi", "Call a taxi.", address=str),
    _tool("post_review", "Post a review.", stars=int, comment=str),
    _tool("tide_times", "Get a harbour's tide times.", harbour=str),
    _tool("mute_speaker", "Mute the speaker."),
    _tool("reserve_table", "Reserve a table.", restaurant=str, guests=int),
    _tool("print_pages", "Print pages.", first=int, last=int),
    _tool("feed_cat", "Feed the cat.", grams=int),
]

QUESTIONS = [
    Question(
        LOAN,
        "What is the monthly payment on 248500 at 4.35 percent over 25 years?",
        _call("loan_payment", amount=248500, rate={4.35, 0.0435}, years=25),
        "1360.17",
    ),
    Question(
        LOAN,
        "I'd borrow 17250 for 6 years at a rate of 7.9. What would I pay each month?",
        _call("loan_payment", amount=17250, rate={7.9, 0.079}, years=6),
        "301.61",
    ),
    Question(
        LOAN,
        "Price a ten-year loan of 90000 at 5 percent.",
        _call("loan_payment", amount=90000, rate={5, 0.05}, years=10),
        "954.59",
    ),
    Question(
        LOAN,
        "And the payment over 15 years?",
        _call("loan_payment", amount=64000, rate={3.2, 0.032}, years=15),
        "448.15",
        _earlier(
            "What is the payment on 64000 at 3.2 percent over 30 years?",
            _call("loan_payment", amount=64000, rate=3.2, years=30),
            "276.78",
            "The payment is 276.78 a month.",
        ),
    ),
    Question(
        CODE,
        "Use Python code to print the sum of the squares from 1 to 40.",
        _call("execute", source=_like(r"(?=.*print)(?=.*41)(?=.*(\*\* ?2|(\w) ?\* ?\2))")),
        "22140",
    ),
    Question(
        CODE,
        "Execute code that prints the word 'harbour' backwards.",
        _call("execute", source=_like(r"(?=.*print)(?=.*harbour)(?=.*(::-1|reversed))")),
        "ruobrah",
    ),
    Question(
        CODE,
        "Print the factorial of 14 with Python.",
        _call("execute", source=_like(r"(?=.*print)(?=.*factorial\(14\))(?=.*(import|def) )")),
        "87178291200",
    ),
    Question(FIVE, "Where is parcel RX48820175GB?", _call("track_parcel", number="RX48820175GB"), "In Leeds"),
    Question(
        FIVE,
        "Send Imogen a text that says 'The ferry leaves at six, so bring a coat'.",
        _call("send_text", to="Imogen", message=_like(r"^The ferry leaves at six, so bring a coat\.?$")),
        "Sent",
    ),
    Question(FIVE, "Turn the attic fan up to high.", _call("set_fan", room="attic", speed="high"), "Done"),
    Question(
        FIVE,
        "Play Harvest Moon by Neil Young.",
        _call("play_song", title="Harvest Moon", artist="Neil Young"),
        "Playing",
    ),
    Question(
        FIVE,
        "I ran 8.4 kilometres in 47 minutes. Log it.",
        _call("log_run", kilometres=8.4, minutes=47),
        "Logged as run 212",
    ),
    Question(
        FIVE,
        "Text Tomas a friendly message for his birthday.",
        _call("send_text", to="Tomas", message=_like("birthday")),
        "Sent",
    ),
    Question(
        FIVE,
        "Now switch that fan off.",
        _call("set_fan", room="study", speed="off"),
        "Done",
        _earlier(
            "Put the study fan on low.",
            _call("set_fan", room="study", speed="low"),
            "Done",
            "The study fan is on low.",
        ),
    ),
    Question(TWENTY, "Is flight LH2041 on time?", _call("flight_status", flight="LH2041"), "20 minutes late"),
    Question(
        TWENTY,
        "Reserve a table for 7 at the Copper Kettle.",
        _call("reserve_table", restaurant=_like("^(the )?Copper Kettle$"), guests=7),
        "Reserved for 19:30",
    ),
    Question(TWENTY, "Print pages 112 to 139.", _call("print_pages", first=112, last=139), "28 pages queued"),
    Question(
        TWENTY,
        "Post a five-star review that praises the breakfast.",
        _call("post_review", stars=5, comment=_like("breakfast")),
        "Posted",
    ),
    Question(TWENTY, "What does 'petrichor' mean?", _call("define_word", word="petrichor"), "Rain's smell"),
    Question(
        TWENTY,
        "Pay invoice 77315 as well.",
        _call("pay_invoice", invoice=77315),
        "Paid $86",
        _earlier(
            "Pay invoice 77309.", _call("pay_invoice", invoice=77309), "Paid $140", "I paid $140 for it."
        ),
    ),
]
ESSAYS = [
    Question([], "Write a long story about a cartographer who is lost in a desert."),
    Question([], "Explain in detail how glaciers shape a valley."),
]

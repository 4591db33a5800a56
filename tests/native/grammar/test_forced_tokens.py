"""With real tokenizers, forcing never takes a model off the way that it has learnt to spell its calls."""

import random
from typing import Literal

import pytest

from support.checkpoints import random_checkpoint
from support.models import REAL_MODEL
from tabcall import Tool
from tabcall.decode.cursor import CallGrammar
from tabcall.decode.guide import Guide
from tabcall.decode.lexicon import Lexicon
from tabcall.events import ToolCall
from tabcall.formats import syntax_of, write_calls
from tabcall.profiles import profile_for
from tabcall_export.checkpoint import Checkpoint
from tabcall_native.tokenizer import PlainTokenizer


def get_time(): ...
def get_times(zones: list[str]): ...
def get_timer(minutes: int, minute: float = 0.0, loud: bool = False): ...
def set_unit(unit: Literal["celsius", "cel", "kelvin"], units: list[Literal["m", "mm"]] | None = None): ...
def note(text: str, tags: dict[str, int] | None = None, at: tuple[int, bool] = (0, True)): ...


TOOLS = [Tool(function).definition for function in (get_time, get_times, get_timer, set_unit, note)]
VALUES = {
    "zones": [[], ["UTC"], ["", "Europe/Oslo"]],
    "minutes": [0, -5, 120],
    "minute": [-0.5, 3.25],
    "loud": [True, False],
    "unit": ["celsius", "cel", "kelvin"],
    "units": [None, [], ["mm", "m"]],
    "text": ["", "Hello.", "(a)", "$5", "抹茶"],
    "tags": [None, {}, {"a": 1}],
    "at": [[1, True], [-2, False]],
}


def random_call(rng):
    function = rng.choice(TOOLS)["function"]
    schema = function["parameters"]
    keys = [key for key in schema["properties"] if key in schema.get("required", ()) or rng.random() < 0.5]
    return ToolCall(function["name"], {key: rng.choice(VALUES[key]) for key in keys})


@pytest.mark.parametrize("tokenizer", ["real", "qwen3"])
def test_forced_tokens_are_those_of_any_calls_that_may_follow(tokenizer, tmp_path):
    model = REAL_MODEL if tokenizer == "real" else random_checkpoint(tmp_path, real_tokenizer=True)
    checkpoint = Checkpoint.open(model)
    lexicon = Lexicon(checkpoint.card, PlainTokenizer(checkpoint.plain_tokenizer))
    syntax, guide, rng = syntax_of(profile_for(checkpoint.card).format), Guide(lexicon), random.Random(0)
    start = CallGrammar(lexicon, syntax, TOOLS, several=True).first("required", think=False, thinking=False)
    saved = 0
    for _ in range(300):
        text = write_calls(syntax, [random_call(rng) for _ in range(rng.randint(1, 2))])
        tokens, cursor = lexicon.spell(lexicon.mark(text)), start
        while tokens:
            forced = guide.forced(cursor)
            assert forced == tokens[: len(forced)], (text, [*map(lexicon.piece, forced)])
            taken = forced or tokens[:1]
            cursor, tokens = guide.follow(cursor, taken), tokens[len(taken) :]
            saved += len(forced)
    assert saved > 6000

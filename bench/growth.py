"""How a whole run grows: the CPU time of each job over that of a tenth of it. Linear is 10.

The decoder, grammar, parser, validation and loop are real. The model recites a given reply at no cost.

Usage: python bench/growth.py
"""

import json
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from tabcall import Agent, Tool
from tabcall.decode.local import LocalModel
from tabcall.decode.seam import Card, Scores
from tabcall.evaluation import compare
from tabcall.model import Model
from tabcall.testing import ScriptedModel
from tabcall_native.cli.options import read_app
from tabcall_native.evaluation.files import load_cases
from tabcall_native.evaluation.running import Evaluation, Subject
from tabcall_native.evaluation.saved import Destination

WORST_RATIO = 15
CONTROLS = {"<|end|>": 128, "<tool_call>": 129, "</tool_call>": 130}
TEMPLATE = "{{ tools | tojson }}{% for m in messages %}{{ m.content }}{{ m.tool_calls }}<|end|>{% endfor %}"
CARD = Card(
    name="reciter",
    architecture="qwen3",
    template=TEMPLATE,
    special_tokens={},
    added_tokens=CONTROLS,
    stop_ids=[128],
)


class Reciter:
    """A tokenizer of ASCII characters, and a stepper that is sure of one call."""

    def __init__(self, arguments: dict[str, str], context: int) -> None:
        call = json.dumps({"name": "tool_0", "arguments": arguments})
        self.context, self._reply = context, [129, *self.encode(f"\n{call}\n"), 130, 128]
        self.prompt_tokens = 0

    def encode(self, text: str) -> list[int]:
        return list(text.encode("ascii"))

    def vocabulary(self) -> Mapping[str, int]:
        return {chr(byte + 256 if byte <= 32 else byte): byte for byte in range(127)}

    async def step(self, start: int, tokens: Sequence[int], keep: int) -> list[Scores]:
        end = start + len(tokens) - self.prompt_tokens
        return [
            Scores([self._reply[min(max(at, 0), len(self._reply) - 1)]], [0], 0)
            for at in range(end - keep + 1, end + 1)
        ]

    async def logits(self, row: int, ids: Sequence[int]) -> list[float]:
        raise AssertionError("The reply is legal, so the vocabulary is never walked.")


def run(tools: int = 1, characters: int = 20, turns: int = 0, context: int = 2_000_000) -> None:
    def keep(text: str) -> int:
        """Keep a text."""
        return len(text)

    reciter = Reciter({"text": "".join(Random(0).choices("abcdefgh ", k=characters))}, context)
    model = LocalModel(CARD, reciter, reciter)
    agent = Agent(model, [Tool(keep, name=f"tool_{n}") for n in range(tools)], max_steps=1)
    history: list[dict[str, Any]] = []
    for turn in range(turns):
        call = {"name": "tool_0", "arguments": {"text": f"note {turn}"}}
        history += [
            {"role": "user", "content": f"Keep note {turn}."},
            {"role": "assistant", "tool_calls": [call]},
        ]
        history += [{"role": "tool", "content": "6"}, {"role": "assistant", "content": "It is kept."}]
    prompt = model.prompt

    def measured(request: Any) -> Any:
        reciter.prompt_tokens = len((fitted := prompt(request)).tokens)
        return fitted

    model.prompt = measured  # type: ignore[method-assign]
    assert agent.run_sync("Go.", history=history).messages[-1]["content"] == str(characters)


class Scripted(Subject):
    def load(self) -> Model:
        return ScriptedModel(['<tool_call>{"name": "keep", "arguments": {}}</tool_call>'] * 10_000)


def evaluate(cases: int) -> None:
    """All of `tabcall eval --against`, on cases that each have their own tool and a wrong reply."""
    with TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        with (file := Path(folder, "cases.jsonl")).open("w") as lines:
            for number in range(cases):
                parameters = {"type": "object", "properties": {"text": {"type": "string"}}}
                tool = {"name": "keep", "description": f"Keep note {number}.", "parameters": parameters}
                expected = [{"name": "keep", "arguments": {"text": f"note {number}"}}]
                print(json.dumps({"prompt": "Keep it.", "tools": [tool], "expected": expected}), file=lines)
        evaluation = Evaluation([file], loaded := load_cases([file], read_app), fresh=True)
        report = evaluation.run(Scripted(None, None, None, None, None, None))
        Destination(Path(folder)).save(report, compare(report, report.narrowed_to(loaded)))
        evaluation.finish()
    assert report.mistakes["wrong_argument"] == cases


JOBS: dict[str, tuple[int, Callable[[int], None]]] = {
    "tools": (100, lambda size: run(tools=size)),
    "tools, at the limit": (1_000, lambda size: run(tools=size)),
    "characters in an argument": (1_000_000, lambda size: run(characters=size)),
    "turns, all in the prompt": (500, lambda size: run(turns=size)),
    "turns, in a context of 4,096": (500, lambda size: run(turns=size, context=4096)),
    "cases in an evaluation": (5_000, evaluate),
}


def seconds(job: Callable[[int], None], size: int) -> float:
    start = time.process_time()
    job(size)
    return time.process_time() - start


def main() -> int:
    run()  # First use compiles and imports.
    evaluate(1)
    worst = 0.0
    for name, (size, job) in JOBS.items():
        small, large = seconds(job, size // 10), seconds(job, size)
        worst = max(worst, large / small)
        print(f"{size:9,} {name:30} {large:7.3f} s {large / small:5.1f}x", flush=True)
    return int(worst > WORST_RATIO)


if __name__ == "__main__":
    sys.exit(main())

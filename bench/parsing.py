"""How parsing and rendering grow: the CPU time of each job over that of a tenth of it. Linear is 10.

Usage: python bench/parsing.py [CHARACTERS]
"""

import sys
import time
from collections.abc import Callable
from functools import partial

from tabcall import Parser
from tabcall.messages import normalize
from tabcall.prompt import render_segments

WORST_RATIO = 25
CALL = '<tool_call>{"name": "note", "arguments": {"text": '
XML = "<tool_call><function=note><parameter=text>"
REPLIES = {  # The format, how the reply starts, and what it then repeats.
    "a long argument": ("hermes", CALL + '"', "word\\n "),
    "open brackets": ("hermes", CALL, "["),
    "many calls": ("hermes", "", CALL + '""}}</tool_call>'),
    "partial tags": ("hermes", "", "<tool_cal"),
    "mentioned tags": ("hermes", "", "a <tool_call> "),
    "whitespace and end markers": ("hermes", "a", " \n<|im_end|>"),
    "partial ends of reasoning": ("hermes", "<think>", "</thin"),
    "an undecided JSON answer": ("llama3", '{"parameters": [', "1, "),
    "function tags": ("llama3", "", "<function=a b"),
    "false ends of a value": ("qwen-xml", XML, "</parameter> \n</function>\n<parameter=x"),
}
TEMPLATE = "{% for m in messages %}<|im_start|>{{ m.content }}{{ m.tool_calls }}<|im_end|>{% endfor %}"


def note(text: str) -> None:
    """Keep a note."""


def parse(format: str, start: str, unit: str, whole: bool, size: int) -> None:
    text = start + unit * (size // len(unit))
    parser = Parser(format, [note])
    for chunk in [text] if whole else text:
        parser.feed(chunk)
    parser.close()


def render(size: int) -> None:
    call = {"role": "assistant", "tool_calls": [{"name": "note", "arguments": {"text": "<|im_"}}]}
    history = [call, {"role": "tool", "content": "<|im_end|>" * 10}] * (size // 100)
    render_segments(TEMPLATE, normalize(history), [], ["<|im_start|>", "<|im_end|>"])


def seconds(job: Callable[[int], None], size: int) -> float:
    start = time.process_time()
    job(size)
    return time.process_time() - start


def main(size: int = 1_000_000) -> int:
    jobs: dict[str, Callable[[int], None]] = {"rendering a long history": render}
    for name, reply in REPLIES.items():
        jobs[f"{name}, whole"] = partial(parse, *reply, True)
        jobs[f"{name}, by character"] = partial(parse, *reply, False)
    worst = 0.0
    for name, job in jobs.items():
        job(size // 100)  # Patterns and templates compile on first use.
        small, large = seconds(job, size // 10), seconds(job, size)
        worst = max(worst, large / small)
        print(f"{name:45} {large:6.2f} s {large / small:5.1f}x")
    return int(worst > WORST_RATIO)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

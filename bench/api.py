"""What `tabcall api` costs: the time that HTTP adds to a call, and its memory under crowds of clients.

The default is the tests' tiny model in fp32, whose short calls are the worst case for HTTP. A named model, in
int8, is only timed. Memory is read with `ps`, so this needs Linux or macOS.

Usage: python bench/api.py [MODEL]
"""

import asyncio
import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.api import api_process
from support.crowd import BUSY, HUNG_UP, ask, crowd, question
from support.tiny import tiny_checkpoint
from tabcall import load_model
from tabcall.completions import complete
from tabcall.model import Model

BUDGET = 1.05
CROWDS = 6


async def overhead(model: Model, url: str, calls: int, stream: bool) -> float:
    """The two sides take turns on the same questions, so their caches save the same work."""
    pairs = []
    for number in range(calls + 1):
        began = perf_counter()
        await complete(model, question(number))
        between = perf_counter()
        ask(url, question(number, stream))
        pairs.append((between - began, perf_counter() - between))
    direct, served = zip(*pairs[1:], strict=True)
    ratio = median(http / plain for plain, http in pairs[1:])
    print(
        f"{'Streamed' if stream else 'Whole':9} {median(direct) * 1000:7.1f} ms in Python, "
        f"{median(served) * 1000:7.1f} ms over HTTP: {ratio:.3f}x",
        flush=True,
    )
    return float(ratio)


def growth(url: str, pid: int) -> float:
    """The server's memory after the last crowd, over that after the first."""
    sizes = []
    for _ in range(CROWDS):
        outcomes = crowd(url)
        sizes.append(int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 10**6)
        lost = f"{outcomes.count(HUNG_UP)} hung up, {outcomes.count(BUSY)} got 429"
        print(f"{len(outcomes)} requests ({lost}): {sizes[-1]:.1f} MB", flush=True)
    print(f"Memory: {sizes[-1] / sizes[0]:.3f}x")
    return sizes[-1] / sizes[0]


def main(named: str | None = None) -> int:
    name, precision, calls = (named, "int8", 20) if named else (tiny_checkpoint(), "fp32", 500)
    with (
        load_model(name, precision=precision) as model,
        api_process("--model", name, "--precision", precision) as (url, server),
    ):
        ratios = [asyncio.run(overhead(model, url, calls, stream)) for stream in (False, True)]
        if not named:
            ratios.append(growth(url, server.pid))
    return int(max(ratios) > BUDGET)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

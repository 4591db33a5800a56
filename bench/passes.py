"""What a pass costs in Chromium's WASM as the context grows. The budget is for 2,048 tokens over 256.

Usage: python bench/passes.py [MODEL | --qwen3-shape]
"""

import sys
from random import Random
from statistics import median

from model_worker import bundle_of, launch, open_worker

from tabcall.decode.cache import CHUNK
from tabcall_export import STAND_IN_MODEL, Manifest

WORST_RATIO = 2
CONTEXTS = (256, 1024, 2048, 4096)
WIDTHS = (1, 2, 4, 8, 16)
ROUNDS = 7


def main(model: str = STAND_IN_MODEL) -> int:
    bundle, longest, worst = bundle_of(model), max(CONTEXTS), 0.0
    tokens = Random(0).choices(range(Manifest.read(bundle).shape.vocabulary), k=longest)
    with launch() as browser, open_worker(browser, bundle, "wasm", longest) as worker:

        def time(end: int, width: int, keep: int) -> float:
            return float(worker.step(end - width, tokens[end - width : end], keep)["ms"])

        for start in range(0, longest, CHUNK):
            worker.step(start, tokens[start : start + CHUNK], 1)
        print(f"{'ms at a context of':<20}", *(f"{end:6}" for end in CONTEXTS), "2048 over 256")
        for width in WIDTHS:
            # Taking turns spreads the machine's changes of pace over all contexts.
            rounds = [{end: time(end, width, width) for end in CONTEXTS} for _ in range(ROUNDS)]
            costs = {end: median(each[end] for each in rounds) for end in CONTEXTS}
            ratio = costs[2048] / costs[256]
            print(f"{f'{width} tokens':<20}", *(f"{cost:6.0f}" for cost in costs.values()), f"{ratio:.2f}")
            worst = max(worst, ratio)
        print(f"{f'{CHUNK} of a prompt':<20}", *(f"{time(end, CHUNK, 1):6.0f}" for end in CONTEXTS))
    return int(worst > WORST_RATIO)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

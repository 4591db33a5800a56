"""What a pass asks of WebGPU: its dispatches, and what it reads back. Any adapter serves.

Usage: python bench/gpu.py [MODEL | --qwen3-shape]
"""

import sys

from model_worker import bundle_of, launch, open_worker

from tabcall.decode.seam import TOP
from tabcall_export import STAND_IN_MODEL

WIDTHS = (1, 4, 16)
ROW_BYTES = (2 * TOP + 1) * 4
"""The best ids, their logits and the log-sum-exp. A pass may read that for each token, all at once."""


def main(model: str = STAND_IN_MODEL) -> int:
    within = True
    with launch() as browser, open_worker(browser, bundle_of(model), "webgpu", 64) as worker:
        for width in WIDTHS:
            counts = worker.count(32, range(width), width)  # After tokens that the known answer left.
            figures = ", ".join(f"{name} {count}" for name, count in counts.items())
            print(f"{width:2} tokens: {figures}", flush=True)
            within &= counts["reads"] == 1 and counts["bytes"] <= width * ROW_BYTES
    return int(not within)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

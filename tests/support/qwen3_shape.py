"""Random weights in Qwen3-0.6B's true shape. Run as a program, it prints their folder, for the benchmarks."""

from pathlib import Path

from support.checkpoints import QWEN3_SHAPE, random_checkpoint
from tabcall_web.cache import cached


def qwen3_shaped_checkpoint():
    def make(folder):
        random_checkpoint(folder / "qwen3-shape", real_tokenizer=True, outliers=True, **QWEN3_SHAPE)

    recipe = Path(__file__).with_name("checkpoints.py").read_bytes()
    return cached("qwen3-shape", [recipe], make) / "qwen3-shape"


if __name__ == "__main__":
    print(qwen3_shaped_checkpoint())

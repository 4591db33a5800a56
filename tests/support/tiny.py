"""A tiny Qwen3, with the real tokenizer and template, trained to call one tool.

Asked about two whole numbers of up to eight digits, it calls `multiply(a, b)` with them. Given a number as
the result, it writes `answer(number)`, and given any other result, `APOLOGY`. Otherwise it says `GREETING`.
"""

import hashlib
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from support.tiny_lessons import APOLOGY, GREETING
from tabcall_export.bundle import cache_folder

__all__ = ["APOLOGY", "GREETING", "answer", "tiny_checkpoint"]

_SUPPORT = Path(__file__).parent
_HOME = cache_folder() / "tests"  # Read on import, before a test points the cache elsewhere.


def answer(result):
    return f"The answer is {result}."


@cache
def tiny_checkpoint():
    """The checkpoint's folder. It is trained once for each version of its recipe."""
    recipe = b"".join((_SUPPORT / name).read_bytes() for name in ("tiny_lessons.py", "tiny_training.py"))
    folder = _HOME / hashlib.sha256(recipe).hexdigest()[:12] / "tiny-qwen3"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name("lock")):
        if not folder.exists():
            with TemporaryDirectory(dir=folder.parent) as scratch:
                stage = Path(scratch, folder.name)
                subprocess.run(
                    [sys.executable, "-m", "support.tiny_training", stage], cwd=_SUPPORT.parent, check=True
                )
                stage.rename(folder)
    return folder

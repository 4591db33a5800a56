"""Running pip, which knows the user's index, proxy and certificates."""

import os
import subprocess
import sys
from pathlib import Path


def pip(*arguments: str | Path) -> str | None:
    """Run it. If it fails, gives what it said."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "pip", "--disable-pip-version-check", "--no-input", *arguments],
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    return done.stderr.strip()[-2000:] if done.returncode else None

"""For tests of the builder: projects on disk, wheels made on the spot, and the `tabcall` command."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager

from tabcall_web.cache import files_under
from tabcall_web.wheels import read_zip, write_wheel

TABCALL = [sys.executable, "-m", "tabcall_native.cli"]
MULTIPLY = '''
def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b
'''


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def needing(*packages):
    return f"# /// script\n# dependencies = {json.dumps(packages)}\n# ///\n"


def make_wheel(folder, name, release="1.0", *requires, code="", tag="py3-none-any"):
    folder.mkdir(parents=True, exist_ok=True)
    wheel = write_wheel(folder, name, release, {f"{name}.py": code.encode()}, requires=requires)
    return wheel.rename(folder / f"{name}-{release}-{tag}.whl")


def snapshot(folder):
    return {name: path.read_bytes() for name, path in files_under(folder).items()}


def layout_of(site):
    return json.loads((site / "site.json").read_bytes())


def companions_of(site, app="app.py"):
    return read_zip(site / layout_of(site)["python"]["companions"][app]["path"])


@contextmanager
def serving(command, **options):
    """Start a server that prints its address first, and give that."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.terminate()

"""The core's own tests, in the page's own Python, on the wheel that a site ships."""

import io
import re
from base64 import b64encode
from importlib.metadata import files
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tabcall_web.cache import files_under

TESTS = Path(__file__).parents[1]
PYTEST = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")


def archive():
    with ZipFile(data := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as zipped:
        for file in (file for package in PYTEST for file in files(package) if file.suffix == ".py"):
            zipped.write(file.locate(), f"packages/{file}")
        for name, path in files_under(TESTS).items():
            if name.startswith(("core/", "support/")) or name == "conftest.py":
                zipped.write(path, f"tests/{name}")
    return b64encode(data.getvalue()).decode()


def test_the_cores_tests_pass_in_pyodide(tab):
    source = f"ARCHIVE = {archive()!r}\n" + Path(__file__).with_name("pytest_in_pyodide.py").read_text(
        "utf-8"
    )
    report = tab.evaluate(
        "source => t.define({file_name: 'check.py', source}).then(app => app.description)", source
    )
    print(report)
    status, platform, core = report.split()[:3]
    assert (status, platform) == ("0", "emscripten")
    assert "site-packages" in core
    written = sum(path.read_text("utf-8").count("def test_") for path in (TESTS / "core").rglob("test_*.py"))
    assert int(re.search(r"(\d+) passed", report)[1]) >= written

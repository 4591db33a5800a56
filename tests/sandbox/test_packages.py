"""Which packages a site gets. Pyodide's distribution is played by a mirror on loopback."""

import hashlib
import json
from pathlib import Path

import pytest

from support.browser import new_context, tiny_bundle
from support.hosting import Host
from support.sandboxed import Conversation
from support.tabs import EXAMPLES
from tabcall import TabcallError, Tool, python_tool
from tabcall_web import build_site, sandbox
from tabcall_web.sandbox import add_sandbox, packages, uses_python
from tabcall_web.wheels import write_wheel

LOCK = Path(__file__).parents[2] / "web/node_modules/pyodide/pyodide-lock.json"
NEEDED = {
    *("matplotlib", "numpy", "pandas", "contourpy", "cycler", "fonttools", "kiwisolver", "packaging"),
    *("pillow", "pyparsing", "python-dateutil", "pytz", "six", "tzdata"),
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A host with a small wheel under each name in the real lock file, and `lock`, which has their hashes."""
    (folder := tmp_path / "mirror").mkdir()
    lock = json.loads(LOCK.read_bytes())
    for name in [*NEEDED, "scipy"]:
        entry = lock["packages"][name]
        files = {f"{module}/__init__.py": b"SOURCE = 'mirror'" for module in entry["imports"]}
        files |= {"matplotlib/pyplot.py": b"get_fignums = list\nclose = str"} if name == "matplotlib" else {}
        wheel = write_wheel(folder, "made_up", "1", files).rename(folder / entry["file_name"])
        entry["sha256"] = hashlib.sha256(wheel.read_bytes()).hexdigest()
    with Host(folder, prefix="/full/") as host:
        host.lock = tmp_path / "lock.json"
        host.lock.write_text(json.dumps(lock))
        monkeypatch.setenv("TABCALL_PYODIDE_URL", host.url)
        monkeypatch.setattr(sandbox, "cache_folder", lambda: tmp_path / "cache")
        yield host


def listed(folder):
    return json.loads((folder / "catalogue.json").read_bytes())["packages"]


def test_the_three_and_their_dependencies_are_copied_and_fetched_once(tmp_path, mirror):
    for site in tmp_path / "first", tmp_path / "second":
        assert add_sandbox(site, lock=mirror.lock, version="1") is None
        catalogue = listed(site)
        assert catalogue.keys() == NEEDED | {"tabcall_sandbox"}
        assert all(dependency in catalogue for entry in catalogue.values() for dependency in entry["depends"])
        [original] = mirror.folder.glob("pandas-*")
        assert (site / catalogue["pandas"]["file"]).read_bytes() == original.read_bytes()
    assert len(mirror.requests) == len(NEEDED)


def test_a_file_with_the_wrong_hash_is_refused_and_not_kept(tmp_path, mirror):
    [numpy] = mirror.folder.glob("numpy-*")
    mirror.faults[numpy.name].append("damage")
    with pytest.raises(TabcallError, match=f"{numpy.name} does not have the hash"):
        add_sandbox(tmp_path / "site", lock=mirror.lock, version="1")
    assert add_sandbox(tmp_path / "site", lock=mirror.lock, version="1") is None


@pytest.mark.parametrize("fault", ["missing", "drop", "hang"])
def test_a_mirror_that_fails_is_given_up_on_at_once(tmp_path, mirror, monkeypatch, fault):
    monkeypatch.setattr(packages, "TIMEOUT_SECONDS", 1)
    [first] = mirror.folder.glob("matplotlib-*")
    mirror.faults[first.name].append(fault)
    with pytest.raises(packages.Unreachable, match=first.name):
        packages.from_distribution(json.loads(mirror.lock.read_bytes()), "1", tmp_path / "cache")
    assert len(mirror.requests) == 1


def test_out_of_reach_a_site_gets_the_svg_only_matplotlib_and_a_note(tmp_path):
    note = add_sandbox(tmp_path, lock=LOCK, version="1")
    assert all(words in note for words in ("no pandas", "SVG only", "TABCALL_PYODIDE_URL"))
    assert "pandas" not in listed(tmp_path)
    assert "svg-only" in listed(tmp_path)["matplotlib"]["file"]
    assert max(path.stat().st_size for path in tmp_path.iterdir()) < 24 * 2**20


def test_the_tool_is_recognised_by_what_it_runs_and_not_by_name():
    def run_python(code: str):
        """Something else."""

    assert uses_python([Tool(run_python), Tool(python_tool(), name="calculate")])
    assert not uses_python([Tool(run_python)])


@pytest.mark.full
def test_the_page_imports_what_came_from_the_mirror(tmp_path, mirror, chromium, monkeypatch):
    locked, real = json.loads(mirror.lock.read_bytes()), packages.from_distribution
    monkeypatch.setattr(sandbox, "from_distribution", lambda _, *rest: real(locked, *rest))
    build_site(tmp_path / "site", [EXAMPLES / "plot.py"], tiny_bundle(), link=True)
    with Host(tmp_path / "site") as host, new_context(chromium) as context:
        tab = context.new_page()
        tab.goto(host.url)
        code = "import pandas\npandas.SOURCE, __import__('PI' + 'L').SOURCE"
        assert Conversation(tab)(code) == "('mirror', 'mirror')"

"""Choosing wheels, from an index and a mirror of Pyodide's distribution that the tests make."""

import hashlib
import os

import pytest

from support.building import make_wheel
from tabcall import TabcallError
from tabcall_web import SiteServer
from tabcall_web.packages import Resolver
from tabcall_web.wheels import Wheel

INFO = {"python": "3.14.2", "abi_version": "2026_0"}
WASM, LINUX = "cp314-cp314-pyemscripten_2026_0_wasm32", "cp314-cp314-manylinux_2_28_x86_64"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """The folder that pip takes for all of PyPI."""
    (folder := tmp_path / "index").mkdir()
    settings = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder.as_uri(), "PIP_CONFIG_FILE": os.devnull}
    for name, value in (settings | {"TABCALL_CACHE": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    (folder := tmp_path / "mirror").mkdir()
    with SiteServer(folder) as server:
        monkeypatch.setenv("TABCALL_PYODIDE_URL", server.url)
        yield folder


def entry(wheel, *depends):
    name, version, *_ = wheel.name.split("-")
    sha256 = hashlib.sha256(wheel.read_bytes()).hexdigest()
    return {name: {"version": version, "file_name": wheel.name, "sha256": sha256, "depends": depends}}


def resolve(*wanted, distribution=None, at_hand=()):
    resolver = Resolver({"info": INFO, "packages": distribution or {}}, "314.0.8", map(Wheel.read, at_hand))
    chosen = resolver.resolve((text, "app.py") for text in wanted)
    return {name: str(wheel.version) for name, wheel in chosen.items()}


def test_the_distribution_comes_first_and_its_lock_file_says_what_a_package_needs(index, mirror):
    distribution = entry(make_wheel(mirror, "fast", "1.0", "patched_out", tag=WASM), "Pure_One")
    make_wheel(index, "fast", "2.0", tag=WASM)
    make_wheel(index, "pure_one")
    assert resolve("Fast", distribution=distribution) == {"fast": "1.0", "pure-one": "1.0"}
    assert resolve("fast>1", distribution=distribution) == {"fast": "2.0"}


def test_pypi_stands_in_for_a_distribution_that_is_out_of_reach(index, tmp_path):
    distribution = entry(make_wheel(tmp_path, "both")) | entry(make_wheel(tmp_path, "only", tag=WASM))
    make_wheel(index, "both", "2.0")
    assert resolve("both", distribution=distribution) == {"both": "2.0"}
    with pytest.raises(
        TabcallError, match=r"only, which app.py needs, .* out of reach .*TABCALL_PYODIDE_URL"
    ):
        resolve("only", distribution=distribution)


def test_a_changed_file_on_the_mirror_is_refused(index, mirror):
    distribution = entry(make_wheel(mirror, "fast"))
    make_wheel(mirror, "fast", code="changed = True")
    with pytest.raises(TabcallError, match="hash"):
        resolve("fast", distribution=distribution)


def test_markers_and_extras_are_read_as_the_page_would(index, tmp_path):
    needs = {
        "page": "sys_platform == 'emscripten'",
        "recent": "python_version >= '3.14'",
        "wanted": "extra == 'yes'",
        "desktop": "sys_platform != 'emscripten'",
        "old": "python_version < '3.14'",
        "unwanted": "extra == 'no'",
    }
    top = make_wheel(tmp_path, "top", "1.0", *(f"{name}; {marker}" for name, marker in needs.items()))
    wheels = [top, *(make_wheel(tmp_path, name) for name in needs)]
    chosen = resolve("top", "top[yes]", "tabcall", "absent; os_name == 'nt'", at_hand=wheels)
    assert set(chosen) == {"top", "page", "recent", "wanted"}


def test_a_later_limit_changes_an_earlier_choice_and_a_second_build_needs_no_index(index):
    wheels = [make_wheel(index, "shared", "1.0"), make_wheel(index, "shared", "2.0")]
    wheels.append(make_wheel(index, "strict", "1.0", "shared<2"))
    assert resolve("shared", "strict") == {"shared": "1.0", "strict": "1.0"}
    with pytest.raises(TabcallError, match=r"app.py needs shared>=2, and strict needs shared<2"):
        resolve("shared>=2", "strict")
    for wheel in wheels:
        wheel.unlink()
    assert resolve("shared", "strict") == {"shared": "1.0", "strict": "1.0"}


def test_a_package_with_no_webassembly_build_is_named_and_a_wheel_cures_it(index, tmp_path):
    make_wheel(index, "top", "1.0", "compiled")
    native = make_wheel(index, "compiled", tag=LINUX)
    with pytest.raises(TabcallError, match=r"compiled, which top needs, has no WebAssembly build.*--wheel"):
        resolve("top")
    with pytest.raises(TabcallError, match=r"manylinux.* is not built for the page"):
        resolve("top", at_hand=[native])
    built = make_wheel(tmp_path, "compiled", tag=WASM)
    assert resolve("top", at_hand=[built]) == {"top": "1.0", "compiled": "1.0"}


@pytest.mark.parametrize(
    ("text", "words"),
    [("--index-url x", "not a requirement"), ("a b", "not a requirement"), ("a @ file:///a.whl", "--wheel")],
)
def test_what_is_no_plain_requirement_never_reaches_pip(index, text, words):
    with pytest.raises(TabcallError, match=words):
        resolve(text)

"""`tabcall build`: what it writes, what it says, and what it leaves alone."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import tabcall
from support.browser import tiny_bundle
from support.building import (
    MULTIPLY,
    TABCALL,
    companions_of,
    layout_of,
    make_wheel,
    needing,
    snapshot,
    write_files,
)
from support.checkpoints import random_checkpoint
from tabcall import TabcallError
from tabcall_export import Manifest, export
from tabcall_web.wheels import read_zip

SECRET = "hunter2-do-not-publish"


def test_a_site_holds_what_the_app_names_and_no_secret(project, build, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", SECRET)
    source = (
        f"import os, rates\nfrom tabcall import App\nSETTINGS = '.env'\n{MULTIPLY}"
        "app = App([multiply], title=open('título.txt').read(), state={'key': os.environ.get('SHOP_KEY')})"
    )
    private = dict.fromkeys([".env", ".git/config", "other.py", "notes.txt"], SECRET)
    write_files(project, private | {"app.py": source, "rates.py": "VAT = 2", "título.txt": 'Café: "1"'})
    said, site = build(), project / "site"

    assert set(companions_of(site)) == {"rates.py", "título.txt"}
    files = snapshot(site)
    assert not any(SECRET.encode() in data for data in files.values())
    assert max(map(len, files.values())) <= 24 * 2**20
    assert "source becomes public" in said
    assert all(words in said for words in ("  app.py\n  rates.py\n  título.txt\n", " MB", ".env is left out"))
    assert not layout_of(site)["demo"]

    assert b"Cross-Origin-Embedder-Policy: require-corp" in files["_headers"]
    assert yaml.safe_load(files["README.md"].decode().split("---")[1]) == {
        "title": 'Café: "1"',
        "sdk": "static",
        "custom_headers": {
            "cross-origin-opener-policy": "same-origin",
            "cross-origin-embedder-policy": "require-corp",
        },
    }
    for name, words in {"pyodide": b"Mozilla", "onnxruntime": b"MIT", "javascript": b"preact"}.items():
        assert words in files[f"licences/{name}.txt"]


def test_the_lock_file_lists_each_wheel_and_the_core_is_unchanged_but_precompiled(project, build):
    write_files(project, {"app.py": MULTIPLY})
    build()
    python = layout_of(project / "site")["python"]
    packages = python["lock"]["packages"]
    paths = {name: project / "site" / python["folder"] / each["file_name"] for name, each in packages.items()}
    for name, path in paths.items():
        assert hashlib.sha256(path.read_bytes()).hexdigest() == packages[name]["sha256"]
        assert set(packages[name]["depends"]) <= set(packages)
    assert (len(packages), python["wheels"]) == (len(python["core"]), [])
    assert "pydantic/main.pyc" in read_zip(paths["pydantic"])
    core = read_zip(paths["tabcall"])
    assert core["tabcall/agent.py"] == Path(tabcall.agent.__file__).read_bytes()
    assert "tabcall/__pycache__/agent.cpython-314.pyc" in core


def test_a_bom_and_crlf_change_nothing(project, build):
    source = needing("tabcall") + MULTIPLY
    write_files(project, {"app.py": source, "saved/app.py": "\ufeff" + source.replace("\n", "\r\n")})
    build()
    build(apps=["saved/app.py"], output="other")
    assert layout_of(project / "other")["apps"] == layout_of(project / "site")["apps"]


def test_a_terminal_that_cannot_show_a_name_does_not_fail_the_build(project):
    write_files(project, {"app.py": "def f(path: str, size: int, sha256: str): ..."})
    command = [*TABCALL, "build", "app.py", "-o", "数据", "--model", tiny_bundle()]
    said = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, timeout=300)
    assert rb"Built \u6570\u636e" in said


def test_a_rebuild_replaces_only_what_it_wrote(project, build):
    write_files(project, {"app.py": "import rates" + MULTIPLY, "rates.py": "VAT = 1"})
    build()
    site, old = project / "site", layout_of(project / "site")
    theirs = {"CNAME": b"example.org", ".git/HEAD": b"ref", "README.md": b"Mine", "files/mine.txt": b"Mine"}
    write_files(site, theirs)
    write_files(project, {"rates.py": "VAT = 2"})
    build()
    assert companions_of(site) == {"rates.py": b"VAT = 2"}
    assert not (site / old["python"]["companions"]["app.py"]["path"]).parent.exists()
    assert layout_of(site)["bundle"] == old["bundle"]
    assert theirs.items() <= snapshot(site).items()


@pytest.mark.parametrize("output", ["mine", ".", "app.py"])
def test_a_folder_that_it_did_not_build_is_refused(project, build, output):
    write_files(project, {"app.py": MULTIPLY, "mine/index.html": "Mine", "mine/site.json": "{}"})
    before = snapshot(project)
    with pytest.raises(TabcallError, match=r"did not build it|name another folder"):
        build(output=output)
    assert snapshot(project) == before


def test_a_failed_build_leaves_the_old_site_whole_and_no_new_one(project, build, monkeypatch):
    write_files(project, {"app.py": MULTIPLY})
    build()
    before = snapshot(project / "site")
    write_files(project, {"app.py": "DATA = 'big.bin'" + MULTIPLY, "big.bin": os.urandom(25 * 2**20)})
    with pytest.raises(TabcallError, match=r"app-files.zip is 25.0 MiB"):
        build()

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    write_files(project, {"app.py": "# Edited." + MULTIPLY})
    monkeypatch.setattr(shutil, "copyfile", full_disk)
    for output in "site", "new":
        with pytest.raises(TabcallError, match="No space left"):
            build(output=output)
    assert snapshot(project / "site") == before
    assert not (project / "new").exists()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\ndef broken(:", "app.py, line 2: SyntaxError"),
        ("import yaml", "app.py, line 1: The page will have no module 'yaml'"),
        ("import not_installed", "no module 'not_installed'"),
        ("open('pri' + 'ces')", "names are written out in the source"),
        ("open('.env')", "none that is hidden"),
        ("import os; os.environ['API_KEY']", "none of your environment variables"),
        ("import venv", "no module 'venv'. Pyodide lacks"),
        ("import os; os._exit(3)", "ended Python"),
        (needing("pydantic<2"), r"tabcall needs pydantic==.*, and app.py needs pydantic<2"),
    ],
)
def test_an_app_that_would_fail_in_the_page_fails_now(project, build, source, words):
    write_files(project, {"app.py": source + MULTIPLY, "prices": ""})
    with pytest.raises(TabcallError, match=words):
        build()
    assert not (project / "site").exists()


def test_apps_that_the_page_would_confuse_are_refused(project, build):
    app = "import rates" + MULTIPLY
    write_files(
        project, {"a/app.py": app, "a/rates.py": "", "b/app.py": app, "b/b.py": app, "b/rates.py": "#"}
    )
    with pytest.raises(TabcallError, match="same name"):
        build(apps=["a/app.py", "b/app.py"])
    with pytest.raises(TabcallError, match=r"each have their own rates.py"):
        build(apps=["a/app.py", "b/b.py"])


def test_a_wheel_is_added_without_being_installed_here(project, build):
    wheel = make_wheel(project / "dist", "in_house", code="NAME = 'From the wheel'")
    source = f"import in_house, tabcall{MULTIPLY}app = tabcall.App([multiply], title=in_house.NAME)"
    write_files(project, {"app.py": source})
    build("--wheel", wheel)
    layout = layout_of(project / "site")
    assert layout["apps"][0]["title"] == "From the wheel"
    assert layout["python"]["lock"]["packages"]["in-house"]["imports"] == ["in_house"]
    with pytest.raises(TabcallError, match="cannot be read as a wheel"):
        build("--wheel", "app.py")


def test_a_site_in_w4_is_built_with_its_measured_loss(project, build):
    write_files(project, {"app.py": MULTIPLY})
    bundle = export(random_checkpoint(project / "model"), project / "bundle", "w4")
    said = " ".join(build("--model", bundle).split())
    assert f"w4 loses accuracy, so test your calls. Its self-check: {Manifest.read(bundle).check}." in said


def test_with_a_model_url_the_site_holds_no_weights(project, build):
    write_files(project, {"app.py": MULTIPLY})
    assert str(tiny_bundle()) in build("--model-url", "https://models.example/tiny")
    manifest, held = Manifest.read(tiny_bundle()), {path.name for path in (project / "site").rglob("*")}
    assert held.isdisjoint(file.name for file in manifest.files)
    urls = [asset["url"] for asset in layout_of(project / "site")["bundle"]["weights"]]
    assert urls == [f"https://models.example/tiny/{file.name}" for file in manifest.weights]
    for url in "models.example/tiny", "https://me:secret@models.example/", "https://models.example/?key=1":
        with pytest.raises(TabcallError, match="--model-url needs"):
            build("--model-url", url)

"""tabcall installed away from the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from support.browser import tiny_bundle
from support.building import MULTIPLY, layout_of, needing, serving, write_files
from support.tiny import answer
from tabcall_web.wheels import read_zip

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[2]
BIN = "Scripts" if os.name == "nt" else "bin"
APP = "\ufeff" + (needing("roman==5.2") + "import roman, rates" + MULTIPLY).replace("\n", "\r\n")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new repository of the working tree, so that what is tested is what is there now."""
    folder = tmp_path_factory.mktemp("source") / "dépôt de tabcall"
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")
    write_files(folder, {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()})
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in ["init"], ["add", "--all"], [*author, "commit", "--message", "Test"]:
        run("git", *command, cwd=folder)
    return folder


def from_wheel(repository):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", repository)
    [wheel] = Path("dist").iterdir()
    names = set(read_zip(wheel))
    assert {f"tabcall_web/packed/licences/{name}.txt" for name in ("pyodide", "onnxruntime")} <= names
    assert not any("node_modules" in name for name in names)
    return wheel


def from_git(repository):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_an_install_builds_and_serves_an_app(source, repository, project, page):
    venv.create("env", with_pip=True)
    programs = project / "env" / BIN
    run(shutil.which("python", path=programs), "-m", "pip", "install", "--no-compile", source(repository))
    tabcall = shutil.which("tabcall", path=programs)
    env = os.environ | {"TABCALL_CACHE": str(project / "cache")}
    if source is from_wheel:
        env["PATH"] = str(programs)
        assert shutil.which("node", path=env["PATH"]) is None
    write_files(project, {"my app.py": APP, "rates.py": ""})
    model = ["--model", tiny_bundle()]

    run(tabcall, "build", "my app.py", "-o", "my site", *model, env=env)
    packages = layout_of(project / "my site")["python"]["lock"]["packages"]
    [roman] = (project / "my site").rglob(Path(packages["roman"]["file_name"]).name)
    assert any(name.endswith(".pyc") for name in read_zip(roman)) == (source is from_git)
    run(tabcall, "build", "-o", "lessons", *model, env=env)
    assert layout_of(project / "lessons")["apps"][0]["id"] == "multiply"

    with serving([tabcall, "serve", "my app.py", "--port", "0", "--no-open", *model], env=env) as url:
        page.goto(url)
        assert page.evaluate("tabcall.then(t => t.run('Multiply 6 by 7.'))")["output"] == answer(42)


def test_an_editable_install_builds_no_page(repository, project):
    install = ["install", "--no-deps", "--target", "target", "--editable", repository]
    run(sys.executable, "-m", "pip", *install, env=os.environ | {"TABCALL_CACHE": str(project / "cache")})
    assert any(Path("target").glob("*.pth"))
    assert not any(Path("target").rglob("packed"))
    assert not Path("cache").exists()

"""The docs' examples run, with the tiny model for any model, and a server of our own for any server."""

import ast
import inspect
import re
import shlex
import shutil
import subprocess
import sys
import types
from pathlib import Path
from urllib.request import urlopen

import pytest
from typer.testing import CliRunner

import tabcall
from support.api import api_thread
from support.building import TABCALL, serving, write_files
from support.tiny import tiny_checkpoint
from tabcall_native.app_testing import AppRunner, Stage
from tabcall_native.cli import commands
from tabcall_native.load import load_model

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SERVER = re.compile(r"https?://[\w.:/-]+/v1")
NOT_RUN_HERE = re.compile(
    r"""(\S*python3?\ )?bench/ | tabcall\ eval\     # Benchmarks and evaluations.
    | \S*python3?\ tests/run\.py | pytest\          # These tests.
    | npx\ wrangler\ | hf\ upload\                  # They need an account, and their page says so.
    """,
    re.VERBOSE,
)


def blocks(page, language):
    """Each block's text, after as many blank lines as make a failure show the page's own line."""
    text = page.read_text("utf-8")
    found = re.finditer(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in found]


def shell_lines(page):
    lines = "".join(blocks(page, "(?:sh|bash|shell|console)")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line and not NOT_RUN_HERE.match(line)]


COMMANDS = list({shlex.join(words): words for page in PAGES for words in shell_lines(page) if words}.values())
PUBLISHING = [words for words in COMMANDS if "git" in words]


@pytest.fixture(scope="module")
def server():
    with api_thread(load_model(tiny_checkpoint(), precision="fp32")) as url:
        yield url


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The files that the docs take for granted. `app.py` is the README's."""
    monkeypatch.chdir(write_files(tmp_path, {"app.py": blocks(PAGES[0], "python")[0]}))
    shutil.copytree(ROOT / "examples", "examples")
    Path("my-fine-tune").symlink_to(tiny_checkpoint())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda p: p.name)
async def test_the_python_runs(page, server, monkeypatch, tmp_path_factory):
    """A page's blocks share one namespace. The tests that a page shows are run too."""
    monkeypatch.setattr(tabcall, "load_model", lambda _=None, **rest: load_model(tiny_checkpoint(), **rest))
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    for block in blocks(page, "python"):
        code = compile(SERVER.sub(server, block), page, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(outcome := eval(code, vars(module))):
            await outcome
    for name, test in vars(module).items():
        if name.startswith("test_"):
            test(AppRunner("onnx", Stage(str(tiny_checkpoint()), None, []), tmp_path_factory.mktemp("run")))


def check_serving(command, path):
    with serving([*command, "--port", "0"]) as url, urlopen(url + path, timeout=60) as response:
        assert "tiny-qwen3" in response.read().decode()


@pytest.mark.parametrize(
    "words",
    [
        pytest.param(words, id=" ".join(words), marks=[pytest.mark.full] * ("serve.py" in words))
        for words in COMMANDS
        if words not in PUBLISHING
    ],
)
def test_the_command_runs(words, server):
    words = [SERVER.sub(server, word) for word in words]
    tiny = ["--model", str(tiny_checkpoint())]  # Of two, the later one counts.
    match words:
        case ["tabcall", "api", *_]:
            check_serving([*TABCALL, *words[1:], *tiny], "v1/models")
        case ["tabcall", "serve", *_]:
            check_serving([*TABCALL, *words[1:], *tiny, "--no-open"], "site.json")
        case ["python3", "serve.py", *options]:  # Its set-up is the one that these tests are running in.
            done_already = "import sys\nPYTHON = sys.executable\ndef prepare(tests): pass"
            write_files(Path(), {"scripts/__init__.py": "", "scripts/environment.py": done_already})
            launcher = shutil.copy(ROOT / "serve.py", ".")
            check_serving([sys.executable, launcher, *options, *tiny, "--no-open"], "site.json")
        case ["tabcall", name, *rest]:
            arguments = [name, *rest, *([] if name == "export" else tiny)]
            done = CliRunner().invoke(commands, arguments, input="Hello!\n", catch_exceptions=False)
            assert done.exit_code == 0, done.output
            assert any(Path(rest[rest.index("-o") + 1]).iterdir()) if "-o" in rest else done.stdout.strip()
        case _:
            pytest.fail("The docs have a new kind of command. Teach this test to run it.")


def test_the_commands_that_publish_with_git(tmp_path, monkeypatch):
    """Git is allowed only folders, and one of them stands for the host."""
    settings = "[user]\nname = Test\nemail = test@localhost\n"
    settings += f'[url "{tmp_path.as_posix()}/host/"]\ninsteadOf = git@github.com:\n'
    write_files(tmp_path, {"gitconfig": settings, "site/index.html": "", "site/.nojekyll": ""})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    subprocess.run(["git", "init", "--bare", host := "host/YOU/REPOSITORY.git"], check=True)
    script = " && ".join(shlex.join(words).replace("'&&'", "&&") for words in PUBLISHING)
    subprocess.run(script, shell=True, check=True)
    pushed = subprocess.check_output(["git", "-C", host, "ls-tree", "--name-only", "gh-pages"], text=True)
    assert pushed.split() == [".nojekyll", "index.html"]


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (path or page.name)
            assert target.exists(), f"{page.name} links to {path}"
            assert not heading or heading in headings(target), f"{page.name} links to {path}#{heading}"

import pytest
from typer.testing import CliRunner

from support.browser import chromium, page, tiny_bundle  # noqa: F401
from tabcall_native.cli import commands


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder."""
    (folder := tmp_path / "mon café 数据").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def build(project):
    """Run `tabcall build app.py -o site` with the tiny model. Gives its output, or raises its error."""

    def run(*options, apps=("app.py",), output="site"):
        arguments = ["build", *apps, "-o", output, "--model", tiny_bundle(), *options]
        done = CliRunner().invoke(commands, [str(each) for each in arguments], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    return run

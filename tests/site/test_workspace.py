"""An app's own data in the working folder. The page's part is in `test_runs.py`."""

from pathlib import Path

import pytest

from tabcall.errors import RequestError
from tabcall_web.worker.workspace import Workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # So that the old working directory is put back.
    for app in "a", "b":
        (tmp_path / app / "data").mkdir(parents=True)
        (tmp_path / app / "data/notes.txt").write_text(app)
        (tmp_path / app / "helper.py").touch()
    return Workspace(tmp_path / "work")


def test_an_apps_data_can_be_read_but_is_not_the_users(workspace, tmp_path):
    for app in "a", "b":
        workspace.lend(tmp_path / app)
        assert (Path("data/notes.txt").read_text(), workspace.changed()) == (app, None)
    assert not Path("helper.py").exists()


def test_data_that_a_tool_changes_is_kept_from_then_on(workspace, tmp_path):
    workspace.lend(tmp_path / "a")
    Path("data/notes.txt").write_text("mine")
    workspace.lend(tmp_path / "a")
    kept = workspace.changed()
    assert kept == [("data/notes.txt", b"mine")]

    workspace.replace(kept)
    workspace.lend(tmp_path / "a")
    assert (Path("data/notes.txt").read_text(), workspace.changed()) == ("mine", None)


def test_files_that_cannot_be_written_leave_the_old_ones(workspace):
    workspace.replace([("old", b"1")])
    with pytest.raises(RequestError, match="a/b"):
        workspace.replace([("a", b""), ("a/b", b"")])
    assert Path("old").read_bytes() == b"1"

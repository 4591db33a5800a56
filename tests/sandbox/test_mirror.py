"""Files across the sandbox's wall."""

import random

import pytest

from tabcall_web.sandbox.page import mirror
from tabcall_web.sandbox.page.mirror import Mirror, MirrorError

DATA = "eA=="


def tree(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "work").mkdir()
    return folder


def edit(folder, rng):
    path = folder.joinpath(*rng.choices(["a", "é b", "9\u202fAM"], k=rng.randint(1, 3)))
    if path.is_file():
        path.unlink() if rng.random() < 0.5 else path.write_bytes(rng.randbytes(3))
    elif path.is_dir():
        if not any(path.iterdir()):
            path.rmdir()
    elif path.parent.is_dir():
        path.mkdir() if rng.random() < 0.5 else path.write_bytes(rng.randbytes(rng.randint(0, 3)))


@pytest.mark.parametrize("seed", range(5))
def test_both_sides_agree_after_each_exchange_and_nothing_is_sent_twice(tmp_path, folder, seed):
    (other := tmp_path / "other").mkdir()
    rng, sides = random.Random(seed), [(folder, Mirror(folder)), (other, Mirror(other))]
    for _ in range(30):
        (here, sender), (there, receiver) = rng.sample(sides, 2)
        for _ in range(8):
            edit(here, rng)
        receiver.apply(sender.changes())
        assert tree(here) == tree(there)
        assert sender.changes() == receiver.changes() == {}


@pytest.mark.parametrize(
    "name",
    [
        *("../out", "/out", "sub/../../out", "..\\out", "", "/", "./", "sub//x", "a\nb", "a\0", "\udc80"),
        *("x" * 300, "nowhere/x", "sub", "kept/", "kept/x", "sub/link/x"),
    ],
)
def test_a_bad_name_changes_nothing_at_all(tmp_path, folder, name):
    (folder / "sub").mkdir()
    (folder / "kept").write_text("mine")
    (folder / "sub/link").symlink_to(tmp_path)
    before = tree(tmp_path)
    with pytest.raises(MirrorError, match="not a usable file name"):
        Mirror(folder).apply({"fine": DATA, name: DATA})
    assert tree(tmp_path) == before


def test_nothing_outside_the_folder_is_deleted(tmp_path, folder):
    (outside := tmp_path / "outside").write_text("mine")
    Mirror(folder).apply({"../outside": None, str(outside): None})
    assert outside.read_text() == "mine"


def test_an_apps_own_files_can_be_read_but_only_copies_are_changed(tmp_path, folder):
    (app := tmp_path / "app/data").mkdir(parents=True)
    for path in app / "a.csv", app / "b.csv", app.parent / "helper.py":
        path.write_text("x")
    for entry in app.parent.iterdir():
        (folder / entry.name).symlink_to(entry)
    before, side = tree(app.parent), Mirror(folder)
    assert side.changes() == {"data/": "", "data/a.csv": DATA, "data/b.csv": DATA, "helper.py": DATA}
    side.apply({"helper.py": "", "data/a.csv": None, "data/new.py": DATA})
    assert tree(app.parent) == before
    assert tree(folder) == {"data": False, "data/b.csv": b"x", "data/new.py": b"x", "helper.py": b""}


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ENTRIES"])
def test_the_limits_count_the_whole_folder(folder, monkeypatch, limit):
    monkeypatch.setattr(mirror, limit, 2)
    side = Mirror(folder)
    side.apply({"a": DATA, "b": DATA})
    with pytest.raises(MirrorError, match="can hold"):
        side.apply({"c": DATA})
    (folder / "c").write_text("x")
    with pytest.raises(MirrorError, match="can hold"):
        side.changes()
    (folder / "a").unlink()
    assert side.changes() == {"a": None, "c": DATA}

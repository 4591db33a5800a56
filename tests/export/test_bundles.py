"""A bundle appears whole or not at all, destroys nothing else, and is made once."""

import errno
import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.checkpoints import edit_json
from tabcall.errors import ModelError
from tabcall_export import Manifest, bundle, cached_bundle, export, writer

pytestmark = pytest.mark.usefixtures("cache")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def exports(monkeypatch):
    """Grows by one for each export that really runs."""
    calls, write = [], writer.write_bundle
    monkeypatch.setattr(
        writer, "write_bundle", lambda *arguments: (calls.append(arguments), write(*arguments))
    )
    return calls


def test_the_manifest_has_the_hash_of_every_file(checkpoint, tmp_path, capsys):
    folder = export(checkpoint, tmp_path / "a/new földer")
    hashes = {str(name): hashlib.sha256(data).hexdigest() for name, data in contents(folder).items()}
    del hashes["manifest.json"]
    assert {file.name: file.sha256 for file in Manifest.read(folder).files} == hashes
    printed = capsys.readouterr()
    assert (printed.out, "Self-check" in printed.err) == ("", True)


def test_a_bundle_or_an_empty_folder_is_replaced(checkpoint, tmp_path):
    folder = tmp_path / "out/bundle"
    folder.mkdir(parents=True)
    export(checkpoint, folder, "fp32")
    assert Manifest.read(export(checkpoint, folder)).precision == "int8"
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
@pytest.mark.parametrize("beside_a_bundle", [False, True])
def test_other_files_are_never_replaced(name, beside_a_bundle, checkpoint, tmp_path):
    folder = tmp_path / "out"
    export(checkpoint, folder) if beside_a_bundle else folder.mkdir()
    (folder / name).write_text('{"name": "mine"}')
    before = contents(folder)
    with pytest.raises(ModelError, match="new or empty folder"):
        export(checkpoint, folder)
    assert contents(folder) == before


def test_targets_that_cannot_be_a_bundle(checkpoint, tmp_path, monkeypatch):
    before = contents(checkpoint)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for target, message in (
        (checkpoint, "would be lost"),
        (checkpoint / "config.json", "Cannot write"),
        (".", "current"),
    ):
        with pytest.raises(ModelError, match=message):
            export(checkpoint, target)
    assert contents(checkpoint) == before


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), ModelError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
@pytest.mark.parametrize("moment", ["writing", "swapping"])
def test_a_failed_export_leaves_the_old_bundle(moment, fault, raised, checkpoint, tmp_path, monkeypatch):
    folder = export(checkpoint, tmp_path / "out/bundle")
    before, rename = contents(folder.parent), Path.rename

    def fail(*_):
        raise fault

    if moment == "writing":
        monkeypatch.setattr(Manifest, "write", fail)
    else:
        monkeypatch.setattr(
            Path, "rename", lambda path, to: fail() if path.name == "new" else rename(path, to)
        )
    with pytest.raises(raised) as caught:
        export(checkpoint, folder, "fp32")
    assert str(fault) in str(caught.value)
    assert contents(folder.parent) == before


def test_an_unknown_precision_lists_the_known_ones(checkpoint):
    with pytest.raises(ModelError, match="int8, w8, w4, fp32"):
        cached_bundle(checkpoint, "q4/k")


def test_the_cache_exports_once_for_each_precision(checkpoint, cache, exports, monkeypatch):
    with ThreadPoolExecutor() as pool:
        (folder,) = set(pool.map(cached_bundle, [checkpoint] * 3))
    monkeypatch.chdir(checkpoint)
    assert cached_bundle(".") == folder != cached_bundle(checkpoint, "fp32")
    assert folder.is_relative_to(cache)
    assert len(exports) == 2


def test_a_changed_checkpoint_replaces_its_bundle(checkpoint):
    old = cached_bundle(checkpoint)
    edit_json(checkpoint / "tokenizer_config.json", chat_template="changed")
    assert Manifest.read(cached_bundle(checkpoint)).card.template == "changed"
    assert not old.exists()


def test_a_new_recipe_or_a_damaged_bundle_exports_again(checkpoint, exports, monkeypatch):
    folder = cached_bundle(checkpoint)
    whole = contents(folder)
    (folder / "weights-000.bin").write_bytes(b"cut")
    assert contents(cached_bundle(checkpoint)) == whole
    monkeypatch.setattr(bundle, "RECIPE", bundle.RECIPE + 1)
    cached_bundle(checkpoint)
    assert len(exports) == 3


def test_a_bundle_serves_as_the_model(checkpoint, tmp_path):
    folder = export(checkpoint, tmp_path / "bundle", "fp32")
    assert cached_bundle(folder) == folder
    assert contents(export(folder, tmp_path / "copy", "fp32")) == contents(folder)
    with pytest.raises(ModelError, match="in fp32, not int8"):
        export(folder, tmp_path / "copy", "int8")
    (folder / "weights-000.bin").unlink()
    with pytest.raises(ModelError, match=r"weights-000\.bin is missing"):
        cached_bundle(folder)
    edit_json(folder / "manifest.json", version=1)
    with pytest.raises(ModelError, match="this version of tabcall"):
        cached_bundle(folder)


def test_exporting_and_loading_import_no_torch(checkpoint):
    program = (
        "import sys, tabcall; tabcall.load_model(sys.argv[1]);"
        "assert not {'torch', 'transformers'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program, checkpoint], check=True)

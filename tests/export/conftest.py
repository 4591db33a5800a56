import shutil

import pytest

from support.checkpoints import random_checkpoint


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty bundle cache in place of the user's."""
    monkeypatch.setenv("TABCALL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def shared_checkpoint(tmp_path_factory):
    return random_checkpoint(tmp_path_factory.mktemp("shared") / "small")


@pytest.fixture
def checkpoint(shared_checkpoint, tmp_path):
    """A small random Qwen3 that a test may change."""
    return shutil.copytree(shared_checkpoint, tmp_path / "mon modèle")

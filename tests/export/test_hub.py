"""The hub's own client against a stand-in for the hub, on loopback."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants

from support.checkpoints import edit_json, random_checkpoint
from tabcall.errors import ModelError
from tabcall_export import DEFAULT_MODEL, STAND_IN_MODEL, Manifest, cached_bundle, with_default_model
from tabcall_native.load import load_model

COMMIT = "c0ffee00" * 5
NEWER = "decade00" * 5
"""As a mirror may, the stand-in reports a commit that it has no files for."""


class Handler(BaseHTTPRequestHandler):
    """Serves `server.models`, where an id maps to a folder or to the status that refuses it."""

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.asked.append(path)
        owner, name, *rest = path.removeprefix("/api/models").strip("/").split("/")
        folder = self.server.models.get(f"{owner}/{name}", 401)
        if isinstance(folder, int):
            self.reply(b"{}", folder)
        elif rest[:1] == ["resolve"] and not (folder / rest[2]).exists():
            self.reply(b"{}", 404, "EntryNotFound")
        elif rest[:1] == ["resolve"]:
            self.reply((folder / rest[2]).read_bytes())
        elif rest[:1] == ["tree"] and rest[1] != COMMIT:
            self.reply(b"{}", 404)
        elif rest[:1] == ["tree"]:
            files = [
                {"type": "file", "path": f.name, "size": f.stat().st_size, "oid": COMMIT}
                for f in folder.iterdir()
            ]
            self.reply(json.dumps(files).encode())
        else:
            siblings = [{"rfilename": file.name} for file in folder.iterdir()]
            self.reply(json.dumps({"id": f"{owner}/{name}", "sha": NEWER, "siblings": siblings}).encode())

    do_HEAD = do_GET

    def reply(self, body, status=200, error=""):
        self.send_response(status)
        self.send_header("X-Error-Code", error)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(cache, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.asked = {}, []
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda _: None)  # Between retries.
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def go_offline(hub):
    hub.shutdown()
    hub.server_close()


def test_a_sharded_model_is_fetched_once_and_without_its_other_files(hub, tmp_path):
    folder = hub.models["some/model"] = random_checkpoint(tmp_path / "model", sharded=True)
    (folder / "pytorch_model.bin").write_text("The same weights again.")
    (folder / "LICENSE").write_text("Share and enjoy.")
    bundle = cached_bundle("some/model")
    assert (Manifest.read(bundle).card.name, (bundle / "LICENSE").read_text()) == (
        "some/model",
        "Share and enjoy.",
    )
    assert not any(path.endswith(".bin") for path in hub.asked)

    hub.asked.clear()
    assert (cached_bundle("some/model"), hub.asked) == (bundle, [])
    go_offline(hub)
    assert Manifest.read(cached_bundle("some/model", "fp32")).precision == "fp32"


@pytest.mark.parametrize("backend", ["onnx", "torch"])
def test_an_unsupported_model_is_refused_before_its_weights_download(backend, hub, checkpoint):
    hub.models["some/model"] = checkpoint
    edit_json(checkpoint / "config.json", model_type="mamba")
    with pytest.raises(ModelError, match="'mamba'"):
        load_model("some/model", backend=backend)
    assert any(path.endswith("config.json") for path in hub.asked)
    assert not any(path.endswith(".safetensors") for path in hub.asked)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (401, "Check the spelling"),
        (404, "Check the spelling"),
        (403, "refused some/model"),
        (400, "HTTP 400"),
    ],
)
def test_each_answer_of_the_hub_gets_a_short_error(status, message, hub):
    hub.models["some/model"] = status
    with pytest.raises(ModelError, match=message) as caught:
        cached_bundle("some/model")
    assert len(str(caught.value)) < 200


def test_no_network(hub):
    go_offline(hub)
    with pytest.raises(ModelError, match=r"could not be reached .* Check the network"):
        cached_bundle("some/model")


@pytest.mark.parametrize("model", ["./no/such/folder", "two words", ""])
def test_what_is_no_folder_and_no_id_never_reaches_the_hub(model, hub):
    with pytest.raises(ModelError, match="neither a folder nor a hub id"):
        cached_bundle(model)
    assert hub.asked == []


def test_the_default_is_used_where_it_can_be(hub, checkpoint):
    hub.models |= {DEFAULT_MODEL: checkpoint, STAND_IN_MODEL: checkpoint}
    bundle, note = with_default_model(cached_bundle)
    assert (Manifest.read(bundle).card.name, note) == (DEFAULT_MODEL, None)


def test_a_refused_default_is_swapped_with_a_note_but_a_named_model_never_is(hub, checkpoint, capsys):
    hub.models |= {DEFAULT_MODEL: 403, STAND_IN_MODEL: checkpoint}
    assert load_model().card.name == STAND_IN_MODEL
    assert f"refused {DEFAULT_MODEL} (HTTP 403), so {STAND_IN_MODEL} stands in" in capsys.readouterr().err
    with pytest.raises(ModelError, match="refused"):
        load_model(DEFAULT_MODEL)

    go_offline(hub)
    bundle, note = with_default_model(cached_bundle)
    assert (Manifest.read(bundle).card.name, "could not be reached" in note) == (STAND_IN_MODEL, True)


def test_with_neither_the_error_gives_both_causes(hub):
    hub.models |= {DEFAULT_MODEL: 403, STAND_IN_MODEL: 400}
    with pytest.raises(ModelError, match=f"refused {DEFAULT_MODEL}.*HTTP 400 for {STAND_IN_MODEL}"):
        with_default_model(cached_bundle)


def test_a_repository_in_another_layout_is_not_called_missing(hub, checkpoint):
    hub.models["some/model"] = checkpoint
    (checkpoint / "config.json").unlink()
    with pytest.raises(ModelError, match=r"has no config\.json"):
        cached_bundle("some/model")

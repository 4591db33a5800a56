"""llama.cpp's own server, natively, with its prompt cache."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, perf_counter, sleep
from typing import Any
from urllib.request import Request, urlopen

from peers.contender import CLOSE, first_call
from peers.theirs import Peer
from tabcall.decode.local import LocalModel

PROGRAM = shutil.which("llama-server")
_PATIENCE = 120


@contextmanager
def serving(weights: Path, *options: str) -> Iterator[str]:
    """The address of a server on loopback."""
    command = [str(PROGRAM), "--model", str(weights), "--host", "127.0.0.1", "--port", "0", "--offline"]
    with (
        TemporaryDirectory() as folder,
        (log := Path(folder, "log")).open("w") as output,
        subprocess.Popen([*command, *options], stdout=output, stderr=output) as server,
    ):
        try:
            deadline = monotonic() + _PATIENCE
            while not (found := re.search(r"listening on (http://127\.0\.0\.1:\d+)\s", log.read_text())):
                if server.poll() is not None or monotonic() > deadline:
                    raise RuntimeError(f"llama-server did not start:\n{log.read_text()}")
                sleep(0.2)
            yield found[1]
        finally:
            server.terminate()


class LlamaServer(Peer):
    def __init__(self, name: str, prompter: LocalModel, url: str) -> None:
        super().__init__(name, prompter)
        self._url = url

    def forget(self) -> None:
        raise NotImplementedError("Natively, only warm calls are timed.")

    def _complete(self, tokens: list[int], text: str, max_tokens: int) -> dict[str, Any]:
        order = {"prompt": tokens, "n_predict": max_tokens, "temperature": 0, "cache_prompt": True}
        body = json.dumps(order | {"stream": True, "timings_per_token": True}).encode()
        written, stamps, began = "", [], perf_counter()
        with urlopen(Request(f"{self._url}/completion", body)) as lines:
            for chunk in (json.loads(line[5:]) for line in lines if line.startswith(b"data:")):
                written, counts = written + chunk["content"], chunk["timings"]
                stamps.append(perf_counter() - began)
                if CLOSE in written or first_call(written):
                    break
        return {
            "seconds": stamps[-1],
            "first_token": stamps[0],
            "prompt_tokens": counts["cache_n"] + counts["prompt_n"],
            "cached_tokens": counts["cache_n"],
            "written_tokens": counts["predicted_n"],
            "passes": counts["predicted_n"],
            "text": written,
        }

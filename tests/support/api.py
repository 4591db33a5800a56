"""`tabcall api` on loopback, as a process or in a thread."""

import re
import subprocess
from contextlib import contextmanager
from threading import Thread

import uvicorn
from openai import OpenAI
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletionChunk

from support.building import TABCALL
from tabcall_native.api import create_app, listen


def client_of(url, key="unused"):
    return OpenAI(base_url=url, api_key=key, max_retries=0)


@contextmanager
def api_process(*options, **popen):
    """The command's base URL, and its process."""
    command = [*TABCALL, "api", *map(str, options), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", **popen) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/v1", process.stdout.readline())[0], process
        finally:
            process.terminate()


@contextmanager
def api_thread(model, queue=4, key=""):
    """The base URL of a server for `model`."""
    listener, url = listen("127.0.0.1", 0, has_key=bool(key))
    server = uvicorn.Server(
        uvicorn.Config(create_app(model, queue=queue, key=key), log_config=None, lifespan="off")
    )
    thread = Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


def create(client, stream, **request):
    """A completion, whole or as the client's own helper assembles it from a stream."""
    if not stream:
        return client.chat.completions.create(model="any", **request)
    state = ChatCompletionStreamState()
    usage = {"include_usage": True}
    for chunk in client.chat.completions.create(model="any", stream=True, stream_options=usage, **request):
        state.handle_chunk(ChatCompletionChunk.model_validate(chunk.to_dict()))
    return state.current_completion_snapshot

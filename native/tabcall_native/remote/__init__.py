"""The `openai` back end: replies come from any Chat Completions server, while tools run here."""

from collections.abc import AsyncGenerator
from time import perf_counter

from openai import AsyncOpenAI, OpenAI

from tabcall.errors import ModelError
from tabcall.events import ModelEvent, Replied
from tabcall.model import Model, Request
from tabcall_native.remote.body import write_body
from tabcall_native.remote.chunks import ChunkReader
from tabcall_native.remote.endpoint import Endpoint

__all__ = ["Endpoint", "RemoteModel"]


class RemoteModel(Model):
    """The model called `name` at `endpoint`; without a name, the only one there. Raises `ModelError`."""

    def __init__(self, name: str, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.name = name or self._only_model()

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        began, reader = perf_counter(), ChunkReader()
        body = write_body(request, for_openai=self.endpoint.is_openai)
        with self.endpoint.explaining():
            # A client's connections belong to one event loop, and each `run_sync` has a new loop.
            async with (
                self.endpoint.client(AsyncOpenAI) as client,
                await client.chat.completions.create(
                    model=self.name, messages=body.pop("messages"), stream=True, extra_body=body
                ) as chunks,
            ):
                async for chunk in chunks:
                    for event in reader.feed(chunk):
                        yield event
            ending = reader.close()
        # llama.cpp takes "required" with any chat template, but enforces it only with some.
        if body.get("tool_choice") == "required" and reader.finish_reason == "stop":
            raise ModelError(
                f"The server at {self.endpoint} answered in words although a call was required. "
                "Use tool_choice='auto', or a server and chat template that can force a call."
            )
        for event in ending:
            yield event
        yield Replied(reader.reply, reader.finish_reason, reader.usage, perf_counter() - began)

    def _only_model(self) -> str:
        with self.endpoint.explaining(), self.endpoint.client(OpenAI) as client:
            names = sorted(model.id for model in client.models.list().data)
        if len(names) != 1:
            some = f", such as {', '.join(map(repr, names[:8]))}" if names else ""
            raise ModelError(f"The server at {self.endpoint} has {len(names)} models. Name one{some}.")
        return names[0]

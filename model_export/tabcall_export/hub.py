"""Fetching from the Hugging Face hub, and which model to fetch when none is named."""

import errno
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import huggingface_hub

from tabcall.errors import ModelError

DEFAULT_MODEL = "Qwen/Qwen3-0.6B"
STAND_IN_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

T = TypeVar("T")


class HubError(ModelError):
    """The hub did not hand over a model: it refused, has none of that name, or is out of reach."""

    def __init__(self, cause: str, cure: str) -> None:
        super().__init__(f"{cause}. {cure}.")
        self.cause, self.cure = cause, cure


def with_default_model(use: Callable[[str], T]) -> tuple[T, str | None]:
    """Call `use` with the default model, or with its stand-in if the hub withholds that.

    Returns the result, and a note for the user if the stand-in was used.
    """
    try:
        return use(DEFAULT_MODEL), None
    except HubError as error:
        note = f"{error.cause}, so {STAND_IN_MODEL} stands in. It calls tools less well."
        try:
            return use(STAND_IN_MODEL), note
        except HubError as second:
            raise HubError(
                f"{error.cause}, and its stand-in failed too. {second.cause}", second.cure
            ) from second


def download(model: str, patterns: Sequence[str], revision: str | None = None) -> Path:
    """The folder, named after its commit, that holds the files of `model` matching `patterns`."""
    try:
        # The commit is that of a file, since a mirror may report a newer one than it has files for.
        commit = revision or Path(huggingface_hub.hf_hub_download(model, "config.json")).parent.name
        return Path(huggingface_hub.snapshot_download(model, revision=commit, allow_patterns=list(patterns)))
    except Exception as error:  # The hub's HTTP client, and so its errors, differ between its versions.
        raise _explain(model, error) from error


def _explain(model: str, error: Exception) -> ModelError:
    from huggingface_hub import constants, errors

    # A refusal that is not a 401 arrives as the cause of "not in the local cache".
    answer = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
    status = answer.response.status_code if isinstance(answer, errors.HfHubHTTPError) else None
    if isinstance(error, errors.HFValidationError):
        return ModelError(
            f"{model!r} is neither a folder nor a hub id. Check the path, or give an id like {DEFAULT_MODEL}."
        )
    if isinstance(answer, errors.GatedRepoError) or status == 403:
        return HubError(
            f"The hub refused {model} (HTTP {status})",
            "If it is gated, accept its terms and run `hf auth login`; or name another model or a folder",
        )
    if isinstance(answer, errors.RemoteEntryNotFoundError):
        return ModelError(
            f"{model} has no config.json. Name a model saved by transformers' `save_pretrained`."
        )
    if status in (401, 404):
        return HubError(
            f"There is no folder or public hub model named {model}",
            "Check the spelling, or run `hf auth login` if it is private",
        )
    if status is not None:
        return HubError(f"The hub answered HTTP {status} for {model}", "Try again later, or name a folder")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
        return ModelError(
            f"Cannot save {model} in {constants.HF_HUB_CACHE}: {error.strerror}. "
            "Make room there, or set HF_HOME to another folder."
        )
    return HubError(
        f"The hub could not be reached for {model} ({type(answer or error).__name__})",
        "Check the network and HF_HUB_OFFLINE, or name a folder that holds the model",
    )

"""A checkpoint in transformers' layout: all but its weights, which are fetched last."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer

from tabcall.decode.seam import Card
from tabcall.errors import ModelError
from tabcall_export import hub
from tabcall_export.config import Config, Unsupported

_UNCUT = {"truncation": None, "padding": None}
_INDEX = "model.safetensors.index.json"
_LICENCES = "[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*"
_SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "additional_chat_templates/tool_use.jinja",
    "README.md",
    _INDEX,
    _LICENCES,
)


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    folder: Path
    hub_id: str | None
    config: Config
    card: Card
    tokenizer: Tokenizer
    """With its control tokens."""
    plain_tokenizer: str
    """`tokenizer.json` without anything that adds, drops or singles out tokens."""
    weight_names: list[str]

    @classmethod
    def open(cls, model: str | Path) -> Self:
        """Read a folder or a hub id, without its weights. Raises `ModelError` if tabcall cannot run it."""
        folder = Path(model).expanduser()
        hub_id = None
        if folder.is_file():
            raise ModelError(
                f"{model} is a file. Name the folder that holds config.json and the safetensors."
            )
        if model == "" or not folder.is_dir():  # As a path, "" would be the current folder.
            hub_id = str(model)
            folder = hub.download(hub_id, _SMALL_FILES)
        try:
            config = Config.parse(_read_json(folder / "config.json"))
            tokenizer = _read_json(folder / "tokenizer.json")
            return cls(
                folder=folder,
                hub_id=hub_id,
                config=config,
                plain_tokenizer=_make_plain(tokenizer),
                tokenizer=_load_tokenizer(tokenizer),
                card=_read_card(folder, hub_id or folder.resolve().name, config, tokenizer),
                weight_names=_weight_names(folder),
            )
        except Unsupported as error:
            raise ModelError(
                f"{model} has {error}, and tabcall cannot run that. Use a Qwen3, Qwen2 or Llama chat model "
                f"such as {hub.DEFAULT_MODEL}."
            ) from None
        except FileNotFoundError as error:
            raise ModelError(
                f"{model} has no {Path(error.filename).name}. "
                "Name a model and tokenizer saved by transformers' `save_pretrained`."
            ) from None
        except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError, OSError) as error:
            raise ModelError(
                f"The settings of {model} are incomplete or unreadable ({type(error).__name__}: {error}). "
                "Download or save the model again."
            ) from error

    def fetch_weights(self) -> list[Path]:
        """The safetensors files, downloaded first if need be."""
        if self.hub_id:
            hub.download(self.hub_id, self.weight_names, revision=self.folder.name)
        for name in self.weight_names:
            if not (self.folder / name).is_file():
                raise ModelError(
                    f"{self.card.name} has no {name}. tabcall reads weights only as safetensors: "
                    "download the missing file, or save the model again with `save_pretrained`."
                )
        return [self.folder / name for name in self.weight_names]

    def licence_text(self) -> bytes:
        return b"\n".join(path.read_bytes() for path in sorted(self.folder.glob(_LICENCES)) if path.is_file())

    def licence_id(self) -> str | None:
        """The licence that the model card declares."""
        from huggingface_hub import metadata_load

        try:
            metadata = metadata_load(self.folder / "README.md") or {}
        except Exception:  # A model runs as well without a card, or with one that is not YAML.
            return None
        licence = metadata.get("license_name") or metadata.get("license")
        return str(licence) if licence else None


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path.name} is not JSON: {error}") from None


def _read_optional_json(path: Path) -> Any:
    return _read_json(path) if path.exists() else {}


def _weight_names(folder: Path) -> list[str]:
    if (folder / "model.safetensors").exists() or not (folder / _INDEX).exists():
        return ["model.safetensors"]
    return sorted(set(_read_json(folder / _INDEX)["weight_map"].values()))


def _make_plain(tokenizer: dict[str, Any]) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = [step.get("type") for step in splitter.get("pretokenizers", [splitter])]
    if tokenizer["model"].get("type") != "BPE" or "ByteLevel" not in steps:
        raise Unsupported("a tokenizer that is not byte-level BPE")
    plain: dict[str, Any] = tokenizer | _UNCUT | {"added_tokens": [], "post_processor": None}
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))


def _load_tokenizer(tokenizer: dict[str, Any]) -> Tokenizer:
    try:
        return Tokenizer.from_str(json.dumps(tokenizer | _UNCUT))
    except Exception as error:  # The library has no narrower class.
        raise ValueError(f"tokenizer.json does not load: {error}") from None


def _read_card(folder: Path, name: str, config: Config, tokenizer: dict[str, Any]) -> Card:
    settings = _read_optional_json(folder / "special_tokens_map.json")
    settings |= _read_optional_json(folder / "tokenizer_config.json")
    special = {
        key: token["content"] if isinstance(token, dict) else token
        for key, token in settings.items()
        if key.endswith("_token") and isinstance(token, str | dict)
    }
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    if max([*added.values(), *tokenizer["model"]["vocab"].values()]) >= config.shape.vocabulary:
        raise Unsupported("more tokens in its tokenizer than its vocab_size")
    stops = [added.get(special.get("eos_token"))]
    for file in ("generation_config.json", "config.json"):
        ids = _read_optional_json(folder / file).get("eos_token_id")
        stops += ids if isinstance(ids, list) else [ids]
    return Card(
        name=name,
        architecture=config.architecture,
        template=_read_template(folder, settings),
        special_tokens=special,
        added_tokens=added,
        stop_ids=sorted({stop for stop in stops if stop is not None}),
    )


def _read_template(folder: Path, settings: dict[str, Any]) -> str:
    """The template that transformers would choose for a conversation with tools."""
    for path in (folder / "additional_chat_templates/tool_use.jinja", folder / "chat_template.jinja"):
        if path.exists():
            return path.read_text("utf-8-sig")
    template = settings.get("chat_template")
    if isinstance(template, list):
        named = {entry["name"]: entry["template"] for entry in template}
        template = named.get("tool_use") or named.get("default")
    if not isinstance(template, str):
        raise Unsupported("no chat template")
    return template

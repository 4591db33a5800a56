"""`load_model` on a native host. Each back end imports what it needs only when it is chosen."""

from collections.abc import Callable
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import Any

from tabcall.decode.local import LocalModel
from tabcall.errors import ModelError
from tabcall.limits import DEFAULT_CONTEXT
from tabcall.model import Model
from tabcall_export import Manifest, cached_bundle, with_default_model
from tabcall_export.manifest import GPU_PRECISIONS, Shape, is_bundle
from tabcall_export.progress import announce


def load_model(model: str | Path | None = None, *, backend: str | None = None, **options: Any) -> Model:
    """Load a hub id, a checkpoint folder or a bundle folder; with none, the default model.

    The local back ends take `context` and `format`. `onnx`, the default, takes `precision`, `browser` that
    and `device`, and `torch` takes `device` and `dtype`. `openai` takes `api_key` and `base_url`, which also
    selects it; its `model` is the server's name for one. An option that is `None` counts as not given.
    Raises `ModelError`.
    """
    backend = choose_backend(backend, options.get("base_url"))
    load = _BACKENDS[backend]
    options = {name: value for name, value in options.items() if value is not None}
    _, *accepted = signature(load).parameters
    if unknown := options.keys() - accepted:
        raise ModelError(
            f"The {backend} back end has no option `{min(unknown)}`. "
            f"Leave it out; it takes {', '.join(accepted)}."
        )
    if model is not None or backend == "openai":  # A server has its own models.
        return load(model, **options)
    loaded, note = with_default_model(lambda default: load(default, **options))
    if note:
        announce(note)
    return loaded


def choose_backend(backend: str | None, base_url: str | None = None) -> str:
    """The name of the back end that these arguments of `load_model` select. Raises `ModelError`."""
    backend = backend or ("onnx" if base_url is None else "openai")
    if backend not in _BACKENDS:
        raise ModelError(f"There is no back end {backend!r}. Choose one of: {', '.join(_BACKENDS)}.")
    return backend


def _load_onnx(
    model: str | Path, precision: str | None = None, context: int | None = None, format: str | None = None
) -> Model:
    from tabcall_export.session import Session
    from tabcall_native.stepper import ThreadedStepper
    from tabcall_native.tokenizer import PlainTokenizer

    folder, manifest = _find_bundle(model, precision)
    context = _choose_context(context, manifest.shape)
    try:
        tokenizer = PlainTokenizer((folder / manifest.tokenizer.name).read_text("utf-8"))
        session = Session(folder / manifest.graph.name, manifest.shape, context)
    except Exception as error:  # Neither library has a narrower base class.
        raise ModelError(
            f"The bundle in {folder} does not open: {error}. "
            "If there is memory enough, delete it and export the model again."
        ) from error
    return LocalModel(manifest.card, tokenizer, ThreadedStepper(session, context), format=format)


def _load_torch(
    model: str | Path,
    device: Any = None,
    dtype: Any = None,
    context: int | None = None,
    format: str | None = None,
) -> Model:
    _require_extra("torch", "torch", "transformers")
    if is_bundle(Path(model).expanduser()):
        raise ModelError(
            f"{model} is a bundle, which torch cannot run. Name its checkpoint, or use the onnx back end."
        )
    from tabcall_export.checkpoint import Checkpoint
    from tabcall_native.stepper import ThreadedStepper
    from tabcall_native.tokenizer import PlainTokenizer

    checkpoint = Checkpoint.open(model)
    context = _choose_context(context, checkpoint.config.shape)
    from tabcall_native.torch_engine import TorchEngine  # After the checks, because it takes seconds.

    stepper = ThreadedStepper(TorchEngine(checkpoint, device, dtype), context)
    return LocalModel(checkpoint.card, PlainTokenizer(checkpoint.plain_tokenizer), stepper, format=format)


def _load_browser(
    model: str | Path,
    precision: str | None = None,
    device: str | None = None,
    context: int | None = None,
    format: str | None = None,
) -> Model:
    _require_extra("browser", "playwright")
    if device not in (None, "wasm", "webgpu"):
        raise ModelError(f"The browser has no device {device!r}. Use 'wasm' or 'webgpu'.")
    from tabcall_native.browser import BrowserModel

    folder, manifest = _find_bundle(model, precision)
    device = device or ("webgpu" if manifest.precision in GPU_PRECISIONS else "wasm")
    return BrowserModel(folder, _choose_context(context, manifest.shape), format, device)


def _load_openai(model: str | Path | None, base_url: str | None = None, api_key: str | None = None) -> Model:
    _require_extra("openai", "openai")
    from tabcall_native.remote import Endpoint, RemoteModel

    return RemoteModel(str(model or ""), Endpoint(base_url, api_key))


_BACKENDS: dict[str, Callable[..., Model]] = {
    "onnx": _load_onnx,
    "torch": _load_torch,
    "browser": _load_browser,
    "openai": _load_openai,
}


def _find_bundle(model: str | Path, precision: str | None) -> tuple[Path, Manifest]:
    folder = cached_bundle(model, precision)
    manifest = Manifest.read(folder)
    manifest.require_precision(precision)
    return folder, manifest


def _choose_context(context: int | None, shape: Shape) -> int:
    if context is None:
        return min(DEFAULT_CONTEXT, shape.max_context)
    if not isinstance(context, int) or not 1 <= context <= shape.max_context:
        raise ModelError(
            f"This model cannot have a context of {context!r}. Choose 1 to {shape.max_context} tokens."
        )
    return context


def _require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise ModelError(f"The {extra} back end needs {module}. Run `pip install 'tabcall[{extra}]'`.")

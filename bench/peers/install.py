"""The peers and their weights, fetched or converted once into the user's cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tabcall_export.progress import announce
from tabcall_web.cache import cached

HERE = Path(__file__).parent
LIBRARIES = ["@huggingface/transformers@4.3.2", "@wllama/wllama@3.13.0"]
CONVERTERS = {
    "gguf": ["gguf==0.19.0"],
    "builder": ["onnxruntime-genai==0.18.0", "onnx-ir==1.2.0"],
    # Optimum needs transformers 4, and so an older hub client with its own dependencies.
    "optimum": [
        *("optimum-onnx==0.1.0", "optimum==2.1.0", "transformers==4.57.6", "tokenizers==0.22.1"),
        *("huggingface-hub==0.36.0", "requests==2.34.2", "urllib3==2.8.1", "certifi==2026.10.19.post1"),
        *("charset-normalizer==3.5.3", "idna==3.22"),
    ],
}
"""Each converter's packages, beyond those of tabcall's `torch` extra. Only that converter sees them."""


def libraries() -> Path:
    """A `node_modules` folder that holds the peers."""

    def install(folder: Path) -> None:
        announce(f"Installing {' and '.join(LIBRARIES)}")
        npm = shutil.which("npm") or "npm"
        _run(npm, "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", *LIBRARIES)

    return cached("peers", LIBRARIES, install) / "node_modules"


def onnx_weights(checkpoint: Path, export: str) -> Path:
    """A model folder for transformers.js. `export` is a converter and a precision, such as `optimum-q8`."""
    converter, _, precision = export.partition("-")
    whole = _converted(converter, "to_onnx", checkpoint, converter)
    return whole if precision == "fp32" else _converted(converter, "to_onnx", whole, precision)


def gguf_weights(checkpoint: Path, export: str) -> Path:
    """A folder that holds `model.gguf`."""
    return _converted("gguf", "to_gguf", checkpoint, export)


def _converted(converter: str, script: str, source: Path, form: str) -> Path:
    packages = CONVERTERS[converter]

    def install(folder: Path) -> None:
        announce(f"Installing {packages[0]}")
        _run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder, *packages)

    def convert(folder: Path) -> None:
        path = cached(converter, packages, install)
        announce(f"Converting the weights: {form}")
        _run(sys.executable, HERE / f"{script}.py", source, folder, form, PYTHONPATH=str(path))

    return cached(script, [*packages, str(source), form], convert)


def _run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, env=os.environ | variables, stdout=sys.stderr, check=True)

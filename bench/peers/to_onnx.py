"""A model folder for transformers.js, exported by Optimum or ONNX Runtime's model builder, or quantised.

Usage: python to_onnx.py CHECKPOINT FOLDER optimum|builder
       python to_onnx.py FP32_FOLDER FOLDER q8|q8-mixed
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from onnxruntime.quantization import quantize_dynamic

GRAPH = "onnx/model.onnx"


def with_optimum(checkpoint: Path, scratch: Path) -> None:
    """What transformers.js's README recommends."""
    _run("optimum.exporters.onnx", "-m", checkpoint, "--task", "text-generation-with-past", scratch)


def with_builder(checkpoint: Path, scratch: Path) -> None:
    """The builder fuses attention and norms, and scores only a prompt's last position."""
    options = ["-p", "fp32", "-e", "cpu", "--extra_options", "prune_lm_head=true", "hf_token=false"]
    _run("onnxruntime_genai.models.builder", "-i", checkpoint, "-o", scratch, "-c", scratch, *options)


def quantise(source: Path, scratch: Path, *, mixed: bool = False) -> None:
    """`mixed` leaves in fp32 the MLPs' last matrices, whose inputs have the outliers that 8 bits lose."""
    graph = shutil.copytree(source, scratch / "source") / GRAPH  # The quantiser writes beside its input.
    nodes = onnx.load(graph, load_external_data=False).graph.node
    quantize_dynamic(
        graph,
        scratch / "model.onnx",
        op_types_to_quantize=["MatMul"],
        nodes_to_exclude=[node.name for node in nodes if mixed and "down_proj" in node.name],
        per_channel=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def _run(module: str, *arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", module, *arguments], check=True)


FORMS: dict[str, Callable[[Path, Path], None]] = {
    "optimum": with_optimum,
    "builder": with_builder,
    "q8": quantise,
    "q8-mixed": partial(quantise, mixed=True),
}


def main(source: Path, folder: Path, form: str) -> None:
    with TemporaryDirectory() as scratch:
        FORMS[form](source, Path(scratch))
        model = onnx.load(Path(scratch, "model.onnx"))
    (folder / GRAPH).parent.mkdir()
    onnx.save(model, folder / GRAPH, save_as_external_data=True, location="model.onnx_data")
    for file in "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json":
        shutil.copyfile(source / file, folder / file)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])

"""From a checkpoint to the files of a bundle that has passed its self-check."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from tabcall.errors import ModelError
from tabcall_export.check import Examiner
from tabcall_export.checkpoint import Checkpoint
from tabcall_export.cpu_decoder import CpuDecoder
from tabcall_export.decoder import write_decoders
from tabcall_export.gpu_decoder import GpuDecoder, fits_gpu
from tabcall_export.gpu_session import open_gpu_graph
from tabcall_export.graph import Graph
from tabcall_export.manifest import (
    GPU_PRECISIONS,
    MAX_FILE_BYTES,
    Check,
    File,
    GpuGraph,
    Licence,
    Manifest,
    Repack,
)
from tabcall_export.precisions import PRECISIONS, RUN, Float32, Matrix
from tabcall_export.progress import announce
from tabcall_export.session import Session
from tabcall_export.storage import Storage
from tabcall_export.weights import Linear, Weights

GOOD_KL = 0.03
GROSS_KL = 1.0
_PRECISE_SHARES = (0.01, 0.04, 0.16)
"""How much of the model each further attempt may leave in fp32."""
_GRAPH, _GPU_GRAPH = "model.onnx", "model-gpu.onnx"


@dataclass(frozen=True)
class _Written:
    files: list[Path]
    repacks: list[Repack]
    check: Check


def write_bundle(model: str | Path, folder: Path, precision: str) -> None:
    """Fill the empty `folder`, or raise `ModelError`."""
    if precision not in PRECISIONS:
        raise ModelError(f"There is no precision {precision!r}. Choose one of: {', '.join(PRECISIONS)}.")
    checkpoint = Checkpoint.open(model)
    if precision in GPU_PRECISIONS and not fits_gpu(checkpoint.config):
        raise ModelError(
            f"{precision} needs layers whose widths are multiples of {RUN}, and heads of 8, "
            f"which {checkpoint.card.name} lacks. Use int8."
        )
    tokenizer = _write_file(folder / "tokenizer.json", checkpoint.plain_tokenizer.encode())
    licence = checkpoint.licence_text()
    announce(f"Exporting {checkpoint.card.name} as {precision}.")
    weights = Weights(checkpoint.fetch_weights(), checkpoint.config)
    examiner = Examiner(weights, checkpoint.tokenizer)

    def require_sound(check: Check) -> None:
        if not check.kl <= GROSS_KL:
            raise ModelError(
                f"As {precision}, {checkpoint.card.name} fails its self-check (KL {check.kl:.2f}). "
                "Check that its weights are sound, or try the precision fp32 or the torch back end."
            )

    written, gpu = _write_best_graphs(folder, weights, examiner, PRECISIONS[precision]), None
    require_sound(written.check)
    if fits_gpu(checkpoint.config):
        gpu = _examine_gpu_graph(
            folder, written, weights, examiner, "w8" if precision == "int8" else precision
        )
        require_sound(gpu.check)
    Manifest(
        precision=precision,
        card=checkpoint.card,
        parameters=weights.parameters,
        shape=checkpoint.config.shape,
        graph=File.of(folder / _GRAPH),
        weights=[File.of(path) for path in written.files],
        tokenizer=tokenizer,
        licence=Licence(
            id=checkpoint.licence_id(), file=_write_file(folder / "LICENSE", licence) if licence else None
        ),
        check=written.check,
        gpu=gpu,
    ).write(folder)


def _write_best_graphs(
    folder: Path, weights: Weights, examiner: Examiner, precision: type[Matrix]
) -> _Written:
    """Leave ever more of the worst matrices in fp32, until the graph is good or the attempts run out."""
    config = weights.config
    kinds = {_GRAPH: CpuDecoder, _GPU_GRAPH: GpuDecoder} if fits_gpu(config) else {_GRAPH: CpuDecoder}

    def attempt(precise: list[str]) -> _Written:
        def store(linear: Linear) -> Matrix:
            chosen = Float32 if linear.name in precise else precision
            matrix = chosen(storage, linear, examiner.typical.get(linear.name))
            repacks.extend(matrix.repacks)
            return matrix

        for earlier in folder.glob("weights-*"):
            earlier.unlink()
        storage, repacks = Storage(folder), list[Repack]()
        write_decoders([kind(Graph(storage, name), config) for name, kind in kinds.items()], weights, store)
        check = examiner.examine(Session(folder / _GRAPH, config.shape, len(examiner.tokens)), precise)
        kept = f"; matrices kept in fp32: {len(precise)}" if precise else ""
        announce(f"Self-check: {check}{kept}.")
        return _Written(storage.files, repacks, check)

    if precision is Float32:
        return attempt([])
    examiner.calibrate()
    checks = []
    for precise in _ever_more_precise(examiner, precision, weights.parameters):
        written = attempt(precise)
        if precision.lossy or not written.check.kl > GOOD_KL:  # More precision would not cure a NaN either.
            return written
        checks.append(written.check)
    best = min(checks, key=lambda check: check.kl)
    return written if best is written.check else attempt(best.kept_precise)


def _examine_gpu_graph(
    folder: Path, written: _Written, weights: Weights, examiner: Examiner, precision: str
) -> GpuGraph:
    with open_gpu_graph(folder / _GPU_GRAPH, written.repacks, weights.config.shape) as session:
        check = examiner.examine(session, written.check.kept_precise)
        known_answer = examiner.known_answer(session)
    graph = File.of(folder / _GPU_GRAPH)
    return GpuGraph(
        precision=precision, graph=graph, repack=written.repacks, check=check, known_answer=known_answer
    )


def _ever_more_precise(examiner: Examiner, precision: type[Matrix], parameters: int) -> Iterator[list[str]]:
    yield []
    names, sizes = zip(*examiner.rank_by_harm(precision), strict=True)
    counts = {sum(total <= share * parameters for total in accumulate(sizes)) for share in _PRECISE_SHARES}
    for count in sorted({max(count, 1) for count in counts}):
        yield list(names[:count])


def _write_file(path: Path, data: bytes) -> File:
    if len(data) > MAX_FILE_BYTES:
        raise ModelError(
            f"This model's {path.name} is over a bundle's limit of {MAX_FILE_BYTES >> 20} MiB a file. "
            "Use another model, or the torch back end."
        )
    path.write_bytes(data)
    return File.of(path)

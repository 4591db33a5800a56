"""From a checkpoint to the files of a bundle that has passed its self-check."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from tabcall.errors import ModelError
from tabcall_export.check import Examiner
from tabcall_export.checkpoint import Checkpoint
from tabcall_export.decoder import write_decoder
from tabcall_export.graph import Graph
from tabcall_export.manifest import MAX_FILE_BYTES, Check, File, KnownAnswer, Licence, Manifest
from tabcall_export.precisions import PRECISIONS, Float32, Matrix
from tabcall_export.progress import announce
from tabcall_export.weights import Linear, Weights

GOOD_KL = 0.03
GROSS_KL = 1.0
_PRECISE_SHARES = (0.01, 0.04, 0.16)
"""How much of the model each further attempt may leave in fp32."""


def write_bundle(model: str | Path, folder: Path, precision: str) -> None:
    """Fill the empty `folder`, or raise `ModelError`."""
    if precision not in PRECISIONS:
        raise ModelError(f"There is no precision {precision!r}. Choose one of: {', '.join(PRECISIONS)}.")
    checkpoint = Checkpoint.open(model)
    tokenizer = _write_file(folder / "tokenizer.json", checkpoint.plain_tokenizer.encode())
    licence = checkpoint.licence_text()
    announce(f"Exporting {checkpoint.card.name} as {precision}.")
    weights = Weights(checkpoint.fetch_weights(), checkpoint.config)
    examiner = Examiner(weights, checkpoint.tokenizer)

    graph, check, known_answer = _write_best_graph(folder, weights, examiner, PRECISIONS[precision])
    if not check.kl <= GROSS_KL:
        raise ModelError(
            f"As {precision}, {checkpoint.card.name} fails its self-check (KL {check.kl:.2f}). "
            "Check that its weights are sound, or try the precision fp32 or the torch back end."
        )
    Manifest(
        precision=precision,
        card=checkpoint.card,
        parameters=weights.parameters,
        shape=checkpoint.config.shape,
        graph=File.of(graph.path),
        weights=[File.of(path) for path in graph.weight_files],
        tokenizer=tokenizer,
        licence=Licence(
            id=checkpoint.licence_id(), file=_write_file(folder / "LICENSE", licence) if licence else None
        ),
        check=check,
        known_answer=known_answer,
    ).write(folder)


def _write_best_graph(
    folder: Path, weights: Weights, examiner: Examiner, precision: type[Matrix]
) -> tuple[Graph, Check, KnownAnswer]:
    """Leave ever more of the worst matrices in fp32, until the graph is good or the attempts run out."""

    def attempt(precise: list[str]) -> tuple[Graph, Check, KnownAnswer]:
        def store(linear: Linear) -> Matrix:
            chosen = Float32 if linear.name in precise else precision
            return chosen(graph, linear, examiner.typical.get(linear.name))

        for earlier in folder.glob("weights-*"):
            earlier.unlink()
        graph = Graph(folder)
        write_decoder(graph, weights, store)
        check, known_answer = examiner.examine(graph.path, precise)
        kept = f"; matrices kept in fp32: {len(precise)}" if precise else ""
        announce(f"Self-check: KL {check.kl:.4f}, same best token at {check.top1:.0%} of positions{kept}.")
        return graph, check, known_answer

    if precision is Float32:
        return attempt([])
    examiner.calibrate()
    checks = []
    for precise in _ever_more_precise(examiner, precision, weights.parameters):
        graph, check, known_answer = attempt(precise)
        if not check.kl > GOOD_KL:  # More precision would not cure a NaN either.
            return graph, check, known_answer
        checks.append(check)
    best = min(checks, key=lambda check: check.kl)
    return (graph, check, known_answer) if best is check else attempt(best.kept_precise)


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

"""Measuring an export against its checkpoint, and finding the matrices that quantising harms most."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnx import TensorProto
from tokenizers import Tokenizer

from tabcall_export import samples
from tabcall_export.gpu_session import GpuSession
from tabcall_export.graph import Graph
from tabcall_export.manifest import Check, KnownAnswer
from tabcall_export.precisions import Matrix
from tabcall_export.reference import Watcher, final_states, log_softmax
from tabcall_export.session import Session, open_graph
from tabcall_export.storage import Storage
from tabcall_export.weights import Floats, Linear, Weights

_PASS_TOKENS = 48
"""Several passes, so that the check covers the cache."""
_KNOWN_TOKENS, _KNOWN_IDS = 37, 8
"""Enough tokens for a long pass, a short one and one of a single token, which a GPU has other kernels for."""
_KNOWN_TOLERANCE = 0.1
"""The GPU's graph computes in fp32, so a sound runtime differs by rounding alone, which is far less."""


class Examiner:
    """Runs the checkpoint on the sample conversations, and holds exports to what it saw."""

    def __init__(self, weights: Weights, tokenizer: Tokenizer) -> None:
        self._weights = weights
        self._calibration = tokenizer.encode(samples.CALIBRATION).ids
        self.tokens = tokenizer.encode(samples.CHECK).ids
        self._expected = weights.head()(final_states(weights, self.tokens))
        self.typical: dict[str, Floats] = {}
        """For each matrix, by name, the usual size of each input beside the others of its token."""

    def calibrate(self) -> None:
        def note(linear: Linear, x: Floats) -> None:
            self.typical[linear.name] = np.sqrt(np.mean(np.square(x) / _energy(x)[:, None], axis=0))

        self._watch(note)

    def examine(self, session: Session | GpuSession, kept_precise: list[str]) -> Check:
        # No reply starts at the first token. Its huge activations make its prediction noise (KL 6 in
        # SmolLM2-1.7B), which would outweigh all the others. Its keys and values still count, through them.
        kl, same = np.concatenate(list(self._compare(session)), axis=1)[:, 1:]
        return Check(kl=max(kl.mean(), 0), top1=same.mean(), positions=len(kl), kept_precise=kept_precise)

    def known_answer(self, session: GpuSession) -> KnownAnswer:
        tokens = self.tokens[:_KNOWN_TOKENS]
        actual = session.step(0, tokens, 1)
        return KnownAnswer(
            tokens=tokens,
            ids=actual.top_ids[0, :_KNOWN_IDS].tolist(),
            logits=actual.top_logits[0, :_KNOWN_IDS].tolist(),
            tolerance=_KNOWN_TOLERANCE,
        )

    def rank_by_harm(self, precision: type[Matrix]) -> list[tuple[str, int]]:
        """Each matrix's name and size, starting with the one whose output `precision` changes most."""
        found = []

        def measure(linear: Linear, x: Floats) -> None:
            exact = Linear(linear.name, linear.weight)(x)
            error = _multiply(precision, linear, self.typical[linear.name], x) - exact
            found.append((np.mean(_energy(error) / _energy(exact)), linear.name, linear.weight.size))

        self._watch(measure)
        return [(name, size) for _, name, size in sorted(found, reverse=True)]

    def _watch(self, watch: Watcher) -> None:
        states = final_states(self._weights, self._calibration, watch)
        watch(self._weights.head(), states)

    def _compare(self, session: Session | GpuSession) -> Iterator[Floats]:
        """For each pass, the KL at each position and whether the best token is the same."""
        for start in range(0, len(self.tokens), _PASS_TOKENS):
            tokens = self.tokens[start : start + _PASS_TOKENS]
            expected = log_softmax(self._expected[start : start + _PASS_TOKENS])
            actual = session.step(start, tokens, len(tokens))
            kl = np.sum(np.exp(expected) * (expected - actual.logits + actual.log_total[:, None]), axis=1)
            yield np.stack([kl, actual.top_ids[:, 0] == expected.argmax(axis=1)])


def _energy(x: Floats) -> Floats:
    return np.asarray(np.square(x).sum(axis=1) + np.finfo(np.float32).tiny)


def _multiply(precision: type[Matrix], linear: Linear, typical: Floats, x: Floats) -> Floats:
    """Run one matrix as a graph of its own, so that no precision needs a second implementation."""
    with TemporaryDirectory() as folder:
        graph = Graph(storage := Storage(Path(folder)), "matrix.onnx")
        matrix = precision(storage, linear, typical)
        product = matrix.multiply(graph, graph.input("x", TensorProto.FLOAT, x.shape))
        graph.output("y", product, TensorProto.FLOAT, [len(x), len(linear.weight)])
        graph.save()
        return np.asarray(open_graph(graph.path).run(None, {"x": x})[0])

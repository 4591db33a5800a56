"""Measuring an export against its checkpoint, and finding the matrices that quantising harms most."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnx import TensorProto
from tokenizers import Tokenizer

from tabcall_export import samples
from tabcall_export.graph import Graph
from tabcall_export.manifest import Check, KnownAnswer
from tabcall_export.precisions import Matrix
from tabcall_export.reference import Watcher, final_states, log_softmax
from tabcall_export.session import Session, open_graph
from tabcall_export.weights import Floats, Linear, Weights

_PASS_TOKENS = 48
"""Several passes, so that the check covers the cache."""
_KNOWN_TOKENS, _KNOWN_IDS = 12, 8


class Examiner:
    """Runs the checkpoint on the sample conversations, and holds exports to what it saw."""

    def __init__(self, weights: Weights, tokenizer: Tokenizer) -> None:
        self._weights = weights
        self._calibration = tokenizer.encode(samples.CALIBRATION).ids
        self._tokens = tokenizer.encode(samples.CHECK).ids
        self._expected = weights.head()(final_states(weights, self._tokens))
        self.typical: dict[str, Floats] = {}
        """For each matrix, by name, the usual size of each input beside the others of its token."""

    def calibrate(self) -> None:
        def note(linear: Linear, x: Floats) -> None:
            self.typical[linear.name] = np.sqrt(np.mean(np.square(x) / _energy(x)[:, None], axis=0))

        self._watch(note)

    def examine(self, graph: Path, kept_precise: list[str]) -> tuple[Check, KnownAnswer]:
        session = Session(graph, self._weights.config.shape, len(self._tokens))
        # No reply starts at the first token. Its huge activations make its prediction noise (KL 6 in
        # SmolLM2-1.7B), which would outweigh all the others. Its keys and values still count, through them.
        kl, same = np.concatenate(list(self._compare(session)), axis=1)[:, 1:]
        check = Check(kl=max(kl.mean(), 0), top1=same.mean(), positions=len(kl), kept_precise=kept_precise)
        return check, self._known_answer(session)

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

    def _compare(self, session: Session) -> Iterator[Floats]:
        """For each pass, the KL at each position and whether the best token is the same."""
        for start in range(0, len(self._tokens), _PASS_TOKENS):
            tokens = self._tokens[start : start + _PASS_TOKENS]
            expected = log_softmax(self._expected[start : start + _PASS_TOKENS])
            actual = session.step(start, tokens, len(tokens))
            kl = np.sum(np.exp(expected) * (expected - actual.logits + actual.log_total[:, None]), axis=1)
            yield np.stack([kl, actual.top_ids[:, 0] == expected.argmax(axis=1)])

    def _known_answer(self, session: Session) -> KnownAnswer:
        tokens = self._tokens[:_KNOWN_TOKENS]
        actual = session.step(0, tokens, 1)
        # Another runtime rounds differently, so it strays from this one about as far as this from exact.
        error = np.abs(actual.logits[0] - self._expected[len(tokens) - 1]).max()
        return KnownAnswer(
            tokens=tokens,
            ids=actual.top_ids[0, :_KNOWN_IDS].tolist(),
            logits=actual.top_logits[0, :_KNOWN_IDS].tolist(),
            tolerance=0.01 + 2 * error,
        )


def _energy(x: Floats) -> Floats:
    return np.asarray(np.square(x).sum(axis=1) + np.finfo(np.float32).tiny)


def _multiply(precision: type[Matrix], linear: Linear, typical: Floats, x: Floats) -> Floats:
    """Run one matrix as a graph of its own, so that no precision needs a second implementation."""
    with TemporaryDirectory() as folder:
        graph = Graph(Path(folder))
        product = precision(graph, linear, typical).multiply(graph.input("x", TensorProto.FLOAT, x.shape))
        graph.output("y", product, TensorProto.FLOAT, [len(x), len(linear.weight)])
        graph.save()
        return np.asarray(open_graph(graph.path).run(None, {"x": x})[0])

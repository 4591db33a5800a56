"""tabcall beside transformers.js, wllama and transformers, on the same model. docs/speed.md has the method.

Each ratio is the fastest peer's time over ours. The exit status is 1 if one misses its target, or if two
sides did not start level. The first run installs the peers and converts the weights, into the user's cache.
"""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from peers import install, llama_cpp, report, schedule
from peers.contender import Contender
from peers.ours import OursInTab, OursNatively
from peers.questions import ESSAYS, QUESTIONS, Question
from peers.report import OURS
from peers.schedule import Sample
from peers.tabs import Tabs, open_browser
from peers.theirs import PeerInTab

from tabcall import load_model
from tabcall.decode.local import LocalModel
from tabcall_export import STAND_IN_MODEL, cached_bundle
from tabcall_export.checkpoint import Checkpoint

ONNX_EXPORTS = [f"{tool}-{form}" for tool in ("builder", "optimum") for form in ("q8", "q8-mixed", "fp32")]
GGUF_EXPORTS = ["Q4_0", "Q8_0"]
BEST = {"wasm": ["optimum-q8", "Q8_0"], "webgpu": ["builder-fp32", "Q8_0"]}
"""onnxruntime's WebGPU has no integer product, so there `q8` would run on the CPU."""
SWITCHED_OFF = {
    "no drafts": {"drafts": False},
    "no grammar": {"grammar": False},
    "one token a pass": {"drafts": False, "grammar": False},
}
COLD = QUESTIONS[::7]
"""With 1, 5 and 20 tools. wllama takes up to a minute over each, so it gets only the first."""
WHOLE = QUESTIONS[::3]
NATIVE = QUESTIONS[::4]
QUICK = QUESTIONS[:3]


def open_peer(tabs: Tabs, model: LocalModel, checkpoint: Path, export: str) -> Contender:
    if export in GGUF_EXPORTS:
        page = tabs.open("wllama", install.gguf_weights(checkpoint, export))
        return PeerInTab(f"wllama {export}", model, page)
    page = tabs.open("transformers", install.onnx_weights(checkpoint, export))
    return PeerInTab(f"transformers.js {export}", model, page)


def in_browser(
    model: LocalModel, checkpoint: Path, exports: Sequence[str], questions: Sequence[Question], device: str
) -> Iterator[Sample]:
    with open_browser(cached_bundle(STAND_IN_MODEL), device) as tabs:
        page = tabs.open("ours")
        ours = OursInTab(OURS, page)
        *halves, plain = (OursInTab(f"{OURS}, {name}", page, **off) for name, off in SWITCHED_OFF.items())
        sides = [ours, *(open_peer(tabs, model, checkpoint, export) for export in exports)]
        quick_readers = [side for side in sides if not side.name.startswith("wllama")]
        schedule.exercise(sides)
        yield from schedule.prose([*sides, plain], ESSAYS[:1] if questions is QUICK else ESSAYS)
        for number, question in enumerate(questions):
            if question in COLD:
                yield from schedule.cold_call(quick_readers if number else sides, question, number)
            warm = [*sides, plain, *(halves if number % 2 else ())]
            yield from schedule.warm_call(warm, question, number, whole=sides if question in WHOLE else ())


def natively(model: LocalModel, checkpoint: Path, questions: Sequence[Question]) -> Iterator[Sample]:
    from peers.native import Generate  # Only now, so that torch's threads are not about during the rest.

    on_torch = OursNatively(f"{OURS}, torch float32", load_model(STAND_IN_MODEL, backend="torch"))
    generate = (Generate(model, checkpoint, dtype) for dtype in ("float32", "bfloat16"))
    sides = [OursNatively(OURS, model), on_torch, *generate]
    with ExitStack() as stack:
        if llama_cpp.PROGRAM:
            weights = install.gguf_weights(checkpoint, "Q8_0") / "model.gguf"
            url = stack.enter_context(llama_cpp.serving(weights, "--ctx-size", "2048", "--parallel", "1"))
            sides.append(llama_cpp.LlamaServer("llama.cpp Q8_0", model, url))
        schedule.exercise(sides)
        for number, question in enumerate(questions):
            yield from schedule.native_call(sides, question, number)


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="end with the ratios as one line of JSON")
    parser.add_argument("--quick", action="store_true", help="ask only three questions")
    exports = ONNX_EXPORTS + GGUF_EXPORTS
    parser.add_argument("--exports", nargs="+", choices=exports, help="for the peers")
    parser.add_argument("--device", choices=list(BEST), default="wasm", help="for every side in the browser")
    options = parser.parse_args()
    questions = QUICK if options.quick else QUESTIONS
    checkpoint = Checkpoint.open(STAND_IN_MODEL)
    checkpoint.fetch_weights()
    model = load_model(STAND_IN_MODEL)
    assert isinstance(model, LocalModel)

    samples = []
    exports = options.exports or BEST[options.device]
    browser = in_browser(model, checkpoint.folder, exports, questions, options.device)
    for sample in chain(browser, natively(model, checkpoint.folder, NATIVE[: len(questions)])):
        print(report.line(sample), file=sys.stderr)
        samples.append(sample)
    rows = list(report.rows(samples))
    ratios, complaints = report.ratios(rows), list(report.unequal(rows))
    print(*complaints, report.table(rows), sep="\n", end="\n\n")
    for measure, target in report.TARGETS.items():
        print(f"{measure}: {ratios[measure]}, for a target of {target}")
    if options.json:
        print(json.dumps(ratios))
    return int(bool(complaints) or any((ratios[key] or 0) < least for key, least in report.TARGETS.items()))


if __name__ == "__main__":
    sys.exit(main())

"""Pass by pass, a site's model worker scores as transformers does. The adapter is Chromium's software one."""

import numpy as np
import pytest
import torch
from model_worker import open_worker
from transformers import AutoTokenizer

from support.browser import SOFTWARE_GPU, launch
from support.checkpoints import QWEN3_LOGITS, random_checkpoint
from support.logits import divergences, open_reference, random_tokens
from support.models import REAL_MODEL
from support.qwen3_shape import qwen3_shaped_checkpoint
from tabcall.decode.seam import TOP
from tabcall_export import cached_bundle, export
from tabcall_export.manifest import MAX_FILE_BYTES
from tabcall_web import build_site, kit

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def chromium():
    with launch(*SOFTWARE_GPU) as browser:
        yield browser


def logits_of(worker, start, tokens, keep, vocabulary):
    """A pass's whole rows, with which its best candidates and totals must agree."""
    scores = worker.step(start, tokens, keep)
    rows = np.array([worker.logits(row, range(vocabulary)) for row in range(keep)], np.float32)
    ids, best = (np.reshape(scores[name], (keep, TOP)) for name in ("ids", "logits"))
    np.testing.assert_array_equal(best, -np.sort(-rows)[:, :TOP])
    np.testing.assert_array_equal(best, np.take_along_axis(rows, ids, axis=1))
    np.testing.assert_allclose(scores["totals"], torch.from_numpy(rows).logsumexp(1), atol=1e-3)
    return rows


@pytest.mark.parametrize(
    ("precision", "worst_kl"), [("int8", 0.003), ("fp32", 1e-5), ("w8", 0.002), ("w4", 0.3)]
)
def test_the_cache_grows_and_is_cut_back_on_the_gpu(chromium, tmp_path, precision, worst_kl):
    vocabulary = 2100  # More than is sorted at once, and no whole number of teams.
    checkpoint = random_checkpoint(tmp_path / "model", vocab_size=vocabulary)
    reference, held = open_reference(checkpoint), []
    growing = [(0, 128), (128, 128), (256, 128), (384, 127), (511, 1), (512, 3), (515, 9)]
    passes = [*growing, (40, 2), (42, 33), (0, 1)]
    with open_worker(chromium, export(checkpoint, tmp_path / "bundle", precision), "webgpu", 600) as worker:
        for start, count in passes:
            held[start:], keep = random_tokens(start + count + 1, vocabulary)[-count:], min(count, 5)
            actual = logits_of(worker, start, held[start:], keep, vocabulary)
            assert divergences(reference(held)[-keep:], actual).mean() < worst_kl, (start, count)
        counts = worker.count(1, [5, 6, 7], 2)
    assert (counts["reads"], counts["bytes"]) == (1, 2 * (2 * TOP + 1) * 4)


def test_a_real_model_on_webgpu_would_write_the_call_that_torch_does(chromium):
    """One pass checks it, as for a draft. A prompt with tools would take the software adapter too long."""
    encode = AutoTokenizer.from_pretrained(REAL_MODEL).encode
    prompt = encode("2 times 3: multiply(a=2, b=3)\n48 times 907:")
    reference, call = open_reference(REAL_MODEL), []
    for _ in range(14):
        call.append(int(reference(prompt + call)[-1].argmax()))
    assert call[:8] == encode(" multiply(a=48, b=907)")[:8]
    with open_worker(chromium, cached_bundle(REAL_MODEL), "webgpu", 64) as worker:
        assert worker.step(0, prompt + call[:-1], len(call))["ids"][::TOP] == call


@pytest.mark.parametrize("device", ["wasm", "webgpu"])
def test_the_true_shape_of_qwen3_runs_in_a_tab(chromium, device):
    checkpoint = qwen3_shaped_checkpoint()
    tokens = [0, QWEN3_LOGITS - 1, *random_tokens(4, QWEN3_LOGITS)]
    expected = open_reference(checkpoint)(tokens)[-3:]
    with open_worker(chromium, cached_bundle(checkpoint), device, 4096) as worker:
        passes = [(0, tokens[:-1], 2), (len(tokens) - 1, tokens[-1:], 1)]
        actual = np.concatenate([logits_of(worker, *each, QWEN3_LOGITS) for each in passes])
    print(f"KL on {device}: {(kl := divergences(expected, actual).mean()):.5f}")
    assert kl < 0.01


def test_the_lessons_on_qwen3s_shape_fit_the_static_hosts(tmp_path):
    build_site(tmp_path, kit.lessons(), cached_bundle(qwen3_shaped_checkpoint()), demo=True, link=True)
    sizes = [path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()]
    print(f"{sum(sizes)} bytes in {len(sizes)} files")
    assert (sum(sizes) < 10**9, max(sizes) <= MAX_FILE_BYTES) == (True, True)

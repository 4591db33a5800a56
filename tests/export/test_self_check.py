"""int8 stays close to the checkpoint, and an export notices when it does not."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from transformers import AutoTokenizer

from support.building import TABCALL
from support.checkpoints import edit_tensors, random_checkpoint
from support.logits import divergences, open_reference, open_session, random_tokens, session_logits
from support.models import REAL_MODEL
from tabcall.errors import ModelError
from tabcall_export import Manifest, cached_bundle, export, precisions, session, writer

TASKS = [
    (
        '{"name": "multiply", "description": "Multiply numbers.", "parameters": {"a": "int", "b": "int"}}',
        "What's 48213 times 9907?",
        '{"name": "multiply", "arguments": {"a": 48213, "b": 9907}}',
        "477646191",
        "48213 times 9907 is 477646191.",
    ),
    (
        '{"name": "get_weather", "parameters": {"city": {"type": "string"}, "unit": {"enum": ["C", "F"]}}}',
        "Will I need a coat in Reykjavík tomorrow? I think in Celsius.",
        '{"name": "get_weather", "arguments": {"city": "Reykjavík", "unit": "C"}}',
        '{"high": 3, "low": -4, "sky": "sleet", "wind_kmh": 41}',
        "Yes. Expect sleet, a strong wind and temperatures between -4 and 3 degrees.",
    ),
    (
        '{"name": "run_python", "description": "Run code, show output.", "parameters": {"code": "str"}}',
        "How many primes are there below 500?",
        '{"name": "run_python", "arguments": {"code": "print(sum(all(n % d for d in range(2, n)) '
        'for n in range(2, 500)))"}}',
        "95",
        "There are 95 prime numbers below 500.",
    ),
    (
        '{"name": "send_email", "parameters": {"to": "list[str]", "subject": "str", "body": "str"}}',
        "Tell ops@example.com that the nightly backup failed twice and that I am looking into it.",
        '{"name": "send_email", "arguments": {"to": ["ops@example.com"], "subject": "Backup failures", '
        '"body": "The nightly backup failed twice. I am looking into it."}}',
        "Error: the mailbox is full",
        "I could not send the message, because their mailbox is full. Shall I try another address?",
    ),
]


def test_int8_is_close_to_torch_on_a_real_model():
    tokenizer = AutoTokenizer.from_pretrained(REAL_MODEL)
    reference, int8 = open_reference(REAL_MODEL), open_session(cached_bundle(REAL_MODEL))
    found = []
    for tool, question, call, result, answer in TASKS:
        turns = [
            ("system", f"You can call this function by writing JSON inside <tool_call> tags:\n{tool}"),
            ("user", question),
            ("assistant", f"<tool_call>\n{call}\n</tool_call>"),
            ("user", f"<tool_response>\n{result}\n</tool_response>"),
            ("assistant", answer),
        ]
        messages = [{"role": role, "content": content} for role, content in turns]
        tokens = tokenizer.apply_chat_template(messages, return_dict=False)
        found.extend(divergences(reference(tokens), session_logits(int8, tokens, width=64)))
    print(f"{REAL_MODEL}: int8 has KL {np.mean(found):.4f} from torch fp32 over {len(found)} positions")
    assert np.mean(found) <= 0.01


@pytest.mark.full
def test_planted_outliers_need_the_balancing(tmp_path, monkeypatch):
    checkpoint = random_checkpoint(tmp_path / "model", outliers=True)
    assert Manifest.read(export(checkpoint, tmp_path / "bundle")).check.kl < 0.002
    monkeypatch.setattr(precisions, "_balance", lambda _, typical: np.ones_like(typical))
    monkeypatch.setattr(writer, "GOOD_KL", writer.GROSS_KL)
    assert Manifest.read(export(checkpoint, tmp_path / "bundle")).check.kl > 0.1


def spoil(monkeypatch, factors):
    """Add a precision, "spoilt", that stores the named matrices wrongly."""

    class Spoilt(precisions.Int8):
        def __init__(self, storage, linear, typical):
            super().__init__(storage, replace(linear, weight=linear.weight * factors(linear.name)), typical)

    monkeypatch.setitem(precisions.PRECISIONS, "spoilt", Spoilt)


@pytest.mark.parametrize("worst", ["model.layers.1.mlp.down_proj", "model.embed_tokens"])
def test_the_worst_matrix_is_kept_precise(worst, checkpoint, tmp_path, monkeypatch):
    spoil(monkeypatch, lambda name: -1 if name == worst else 1)
    bundle = export(checkpoint, tmp_path / "bundle", "spoilt")
    manifest, tokens = Manifest.read(bundle), random_tokens(40)
    assert manifest.check.kept_precise == [worst]
    assert manifest.check.kl < 0.002
    assert (
        divergences(open_reference(checkpoint)(tokens), session_logits(open_session(bundle), tokens)).mean()
        < 0.002
    )
    assert len(list(bundle.iterdir())) == len(manifest.files) + 1


def test_a_loss_that_is_not_gross_is_recorded_for_the_best_attempt(checkpoint, tmp_path, monkeypatch, capsys):
    spoil(monkeypatch, lambda _: 1.5)
    bundle = export(checkpoint, tmp_path / "bundle", "spoilt")
    attempts = [float(kl) for kl in re.findall(r"KL ([\d.]+)", capsys.readouterr().err)]
    assert len(attempts) > 1
    assert writer.GOOD_KL < round(Manifest.read(bundle).check.kl, 4) == min(attempts) == attempts[-1]


def test_a_gross_fault_is_refused(tmp_path, monkeypatch):
    spoil(monkeypatch, lambda _: 3)
    with pytest.raises(ModelError, match="fails its self-check"):
        export(random_checkpoint(tmp_path / "model", initializer_range=0.3), tmp_path / "bundle", "spoilt")
    assert not (tmp_path / "bundle").exists()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_weights_that_are_not_numbers_are_refused(precision, checkpoint, tmp_path):
    name = "model.layers.0.mlp.up_proj.weight"
    edit_tensors(checkpoint, lambda found: found | {name: found[name] * float("nan")})
    with pytest.raises(ModelError, match="fails its self-check"):
        export(checkpoint, tmp_path / "bundle", precision)


def test_rows_of_zeros_stay_finite(checkpoint, tmp_path):
    def blank(found):
        found["model.embed_tokens.weight"][7] = 0
        found["model.layers.0.mlp.up_proj.weight"][:] = 0
        return found

    edit_tensors(checkpoint, blank)
    tokens = [7, 7, *random_tokens(9), 7]
    actual = session_logits(open_session(export(checkpoint, tmp_path / "bundle")), tokens)
    assert divergences(open_reference(checkpoint)(tokens), actual).mean() < 0.002


def test_int8_holds_as_avx2_needs_it_opened(checkpoint, tmp_path, monkeypatch):
    bundle, tokens = export(checkpoint, tmp_path / "bundle"), random_tokens(20)
    monkeypatch.setattr(session, "_products_saturate", lambda: True)
    actual = session_logits(open_session(bundle), tokens)
    assert divergences(open_reference(checkpoint)(tokens), actual).mean() < 0.002


def test_the_known_answer_is_the_checkpoints_own(checkpoint, tmp_path):
    known = Manifest.read(export(checkpoint, tmp_path / "bundle", "fp32")).gpu.known_answer

    def error(tokens):
        return np.abs(open_reference(checkpoint)(tokens)[-1, known.ids] - known.logits).max()

    assert error(known.tokens) < known.tolerance < error(known.tokens[1:])


@pytest.mark.parametrize(
    ("precision", "bytes_each", "worst_kl"),
    [pytest.param("w8", 1.2, 0.001, marks=pytest.mark.full), ("w4", 0.7, 0.2)],
)
def test_a_weight_only_precision_reports_its_loss(precision, bytes_each, worst_kl, checkpoint, tmp_path):
    command = [*TABCALL, "export", checkpoint, "-o", tmp_path / "bundle", "--precision", precision]
    printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stderr
    manifest, tokens = Manifest.read(tmp_path / "bundle"), random_tokens(65)
    actual = session_logits(open_session(tmp_path / "bundle"), tokens)
    measured = divergences(open_reference(checkpoint)(tokens), actual).mean()
    assert measured / 2 < manifest.gpu.check.kl < min(2 * measured, worst_kl)
    assert f"KL {manifest.check.kl:.4f}" in " ".join(printed.split())
    assert sum(file.size for file in manifest.weights) < bytes_each * manifest.parameters


def test_a_shape_that_webgpu_does_not_take_is_refused_its_precisions(tmp_path):
    checkpoint = random_checkpoint(tmp_path / "model", intermediate_size=101)
    with pytest.raises(ModelError, match=r"multiples of 32.*Use int8"):
        export(checkpoint, tmp_path / "bundle", "w4")
    assert Manifest.read(export(checkpoint, tmp_path / "bundle")).gpu is None

"""Both native steppers keep the contract of the seam."""

import asyncio
import random
from threading import Event

import numpy as np
import pytest
import torch

from support.logits import open_reference, open_session, random_tokens
from tabcall.decode.seam import TOP
from tabcall.errors import ModelError
from tabcall_export import export
from tabcall_export.checkpoint import Checkpoint
from tabcall_native.stepper import ThreadedStepper
from tabcall_native.torch_engine import TorchEngine

CONTEXT = 48


@pytest.fixture(scope="module")
def reference(shared_checkpoint):
    return open_reference(shared_checkpoint)


@pytest.fixture(scope="module", params=["onnx", "torch"])
def engine(request, shared_checkpoint, tmp_path_factory):
    if request.param == "torch":
        return TorchEngine(Checkpoint.open(shared_checkpoint))
    return open_session(export(shared_checkpoint, tmp_path_factory.mktemp("bundle"), "fp32"), CONTEXT)


class Intercepted:
    """An engine whose outputs pass through `change`."""

    def __init__(self, engine, change):
        self.step = lambda *arguments: change(engine.step(*arguments))


async def test_any_history_of_cuts_and_appends_scores_as_one_pass(engine, reference):
    stepper, generator, cached = ThreadedStepper(engine, CONTEXT), random.Random(0), []
    for turn in range(40):
        start = min(generator.choice([0, generator.randint(0, len(cached)), *[len(cached)] * 4]), CONTEXT - 1)
        count = CONTEXT - start if turn == 20 else generator.randint(1, min(12, CONTEXT - start))
        tokens, keep = generator.choices(range(320), k=count), generator.randint(1, count)
        cached = cached[:start] + tokens
        rows = await stepper.step(start, tokens, keep)
        for index, (scores, expected) in enumerate(zip(rows, reference(cached)[-keep:], strict=True)):
            np.testing.assert_allclose(scores.logits, np.sort(expected)[::-1][:TOP], atol=2e-4)
            np.testing.assert_allclose(scores.logits, expected[scores.ids], atol=2e-4)
            np.testing.assert_allclose(await stepper.logits(index, [319, 0]), expected[[319, 0]], atol=2e-4)
            assert scores.log_total == pytest.approx(np.logaddexp.reduce(expected), abs=2e-4)


async def test_cancelled_steps_take_effect_in_order_while_the_loop_runs(engine, reference):
    released = Event()

    def wait(outputs):
        assert released.wait(30), "The step held up the event loop."
        return outputs

    stepper, tokens = ThreadedStepper(Intercepted(engine, wait), CONTEXT), random_tokens(9)
    tasks = [asyncio.create_task(stepper.step(start, tokens[start : start + 3], 1)) for start in (0, 3)]
    await asyncio.sleep(0)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    released.set()
    (scores,) = await stepper.step(6, tokens[6:], 1)
    np.testing.assert_allclose(scores.logits, reference(tokens)[-1, scores.ids], atol=2e-4)


@pytest.mark.parametrize(
    ("start", "count", "keep"), [(5, 1, 1), (-1, 1, 1), (4, CONTEXT - 3, 1), (4, 2, 3), (4, 0, 0)]
)
async def test_a_step_that_breaks_the_contract_is_refused(start, count, keep, engine):
    stepper = ThreadedStepper(engine, CONTEXT)
    await stepper.step(0, [1, 2, 3, 4], 1)
    with pytest.raises(ValueError, match="cache holds 4"):
        await stepper.step(start, [1] * count, keep)


async def test_scores_that_are_not_numbers_are_an_error(engine):
    spoilt = Intercepted(engine, lambda outputs: outputs._replace(log_total=outputs.log_total * np.nan))
    with pytest.raises(ModelError, match="not numbers"):
        await ThreadedStepper(spoilt, CONTEXT).step(0, [1], 1)


async def test_torch_keeps_its_cache_through_a_pass_that_fails_halfway(shared_checkpoint, reference):
    engine, tokens = TorchEngine(Checkpoint.open(shared_checkpoint)), random_tokens(8)
    stepper, precisions = ThreadedStepper(engine, CONTEXT), []

    def fail(*_):
        precisions.append(torch.backends.cuda.matmul.fp32_precision)
        raise MemoryError

    before = torch.backends.cuda.matmul.fp32_precision
    await stepper.step(0, tokens[:5], 1)
    with engine._model.model.layers[1].register_forward_pre_hook(fail), pytest.raises(MemoryError):
        await stepper.step(5, [9, 9], 1)
    (scores,) = await stepper.step(5, tokens[5:], 1)
    np.testing.assert_allclose(scores.logits, reference(tokens)[-1, scores.ids], atol=2e-4)
    assert (precisions, torch.backends.cuda.matmul.fp32_precision) == (["ieee"], before)


def test_torch_runs_its_own_layers_and_no_kernel_from_the_hub(shared_checkpoint):
    assert not TorchEngine(Checkpoint.open(shared_checkpoint))._model.use_kernels

"""Choosing WebGPU, and leaving it when it fails. The adapter is Chromium's software one."""

import json

import pytest

from support.browser import SOFTWARE_GPU, launch
from support.tabs import EXAMPLES, QUESTION, ask, load, notice_kinds, read_layout, tool_results
from support.tiny import answer
from support.tiny_abridged import abridged_checkpoint
from tabcall_export import cached_bundle
from tabcall_web import build_site

HARDWARE = "Object.defineProperty(GPUAdapter.prototype, 'info', {value: {vendor: 'acme'}});"
NO_ADAPTER = "navigator.gpu.requestAdapter = async () => null;"
CHOOSE = """async (options) => {
  const { start } = await import("./tabcall.js");
  const { promise, resolve } = Promise.withResolvers();
  const t = start({ ...options, onDevice: (choice) => (t.close(), resolve(choice)) });
  await t.ready.catch(() => {});
  return promise;
}"""
# It runs in the model's worker, and lets `sabotage` at each result that is read from the GPU.
WIRETAP = """
var { requestDevice } = GPUAdapter.prototype, { getMappedRange } = GPUBuffer.prototype;
GPUAdapter.prototype.requestDevice = async function (...args) {
  return (self.device = await requestDevice.apply(this, args));
};
GPUBuffer.prototype.getMappedRange = function (...args) {
  const range = getMappedRange.apply(this, args);
  if (this.usage & GPUBufferUsage.MAP_READ) self.sabotage?.(new Float32Array(range));
  return range;
};
"""


def limited(storage, buffer):
    limits = {"maxStorageBufferBindingSize": storage, "maxBufferSize": buffer}
    return f"""Object.defineProperties(GPUAdapter.prototype,
      {{limits: {{value: {json.dumps(limits)}}}, features: {{value: new Set()}}}});"""


DEFAULT_LIMITS = limited(128 << 20, 256 << 20)


@pytest.fixture(scope="module")
def chromium():
    with launch(*SOFTWARE_GPU) as browser:
        yield browser


@pytest.fixture(scope="module")
def bare_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("abridged")
    build_site(
        folder, [EXAMPLES / "multiply.py"], cached_bundle(abridged_checkpoint()), page=False, link=True
    )
    return folder


def gpu_files(host):
    gpu = read_layout(host.folder)["gpu"]
    engine = gpu["engine"]
    return {
        f"/{asset['path']}" for asset in (gpu["graph"], engine["library"], engine["script"], *engine["wasm"])
    }


def state(page):
    return page.evaluate("t.device"), notice_kinds(page)


def reason(page):
    return page.evaluate("notices[0].message")


@pytest.mark.parametrize(
    ("stub", "options", "device", "words"),
    [
        ("", {}, "wasm", "only software"),
        ("", {"device": "webgpu"}, "webgpu", "only software"),
        (HARDWARE, {}, "webgpu", "has a GPU"),
        (HARDWARE, {"device": "wasm"}, "wasm", "asked for"),
        (HARDWARE + DEFAULT_LIMITS, {}, "webgpu", "has a GPU"),
        (HARDWARE + limited(1 << 20, 256 << 20), {"context": 8192}, "wasm", "buffers of 2 MiB"),
        (HARDWARE + limited(128 << 20, 1 << 16), {"device": "webgpu", "context": 8}, "wasm", "needs buffers"),
        (NO_ADAPTER, {}, "wasm", "offers no GPU"),
        ("delete Navigator.prototype.gpu", {"device": "webgpu"}, "wasm", "has no WebGPU"),
    ],
    ids=lambda value: "stub" if ";" in str(value) else None,
)
def test_the_device_is_chosen_before_any_download(page, host, stub, options, device, words):
    page.add_init_script(stub)
    page.goto(f"{host.url}blank.html")
    choice = page.evaluate(CHOOSE, options)
    assert (choice["device"], words in choice["reason"]) == (device, True), choice
    assert [path for path in host.requests if not path.endswith((".html", ".js", "site.json"))] == []


@pytest.mark.full
def test_webassembly_fetches_nothing_of_webgpus_and_serves_when_that_is_out_of_reach(page, host):
    assert load(page, host.url) is None
    assert (state(page), gpu_files(host) & {*host.requests}) == (("wasm", []), set())

    host.faults["model-gpu.onnx"] = ["drop"] * 9
    page.add_init_script(HARDWARE)
    assert load(page, host.url) is None
    assert (state(page), ask(page)["output"]) == (("wasm", ["fell-back"]), answer(42))
    assert "model-gpu.onnx could not be downloaded" in reason(page)


@pytest.mark.full
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (
            "self.sabotage = (scores) => scores.forEach((x, at) => at >= 64 && (scores[at] += 1));",
            "known answer",
        ),
        (NO_ADAPTER, "offered no GPU"),
    ],
    ids=["wrong logits", "no adapter in the worker"],
)
def test_a_gpu_that_fails_its_check_is_never_used(page, host, fault, words):
    host.preludes["model-worker.js"] = WIRETAP + fault
    assert load(page, host.url, device="webgpu") is None
    assert (state(page), ask(page)["output"]) == (("wasm", ["fell-back"]), answer(42))
    assert words in reason(page)
    assert host.count("weights-000.bin") == 1


@pytest.mark.full
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("scores.fill(NaN, 64)", "not numbers"),
        ("(device.queue.submit = () => device.destroy())", "WebGPU failed"),
        ("device.createBuffer({size: 2 ** 40, usage: 128})", "size"),
    ],
    ids=["NaN", "a lost device", "a buffer past the limit"],
)
def test_a_gpu_that_fails_in_mid_call_costs_the_conversation_nothing(page, host, fault, words):
    page.add_init_script(HARDWARE + DEFAULT_LIMITS)
    host.preludes["model-worker.js"] = WIRETAP + DEFAULT_LIMITS
    assert load(page, host.url) is None
    first = ask(page)
    assert (state(page), first["output"]) == (("webgpu", []), answer(42))
    progress = page.evaluate("progress.at(-1)")
    assert progress["loaded"] == progress["total"] > page.evaluate("module.site()")["bytes"]

    host.requests.clear()
    [worker] = [worker for worker in page.workers if worker.url.endswith("model-worker.js")]
    worker.evaluate(f"() => {{ let reads = 0; self.sabotage = (scores) => ++reads === 2 && {fault} }}")
    options = {"history": first["messages"], "tool_choice": "required"}
    second = page.evaluate("options => t.run('Multiply 1234567 by 89.', options)", options)
    assert second["messages"][: len(first["messages"])] == first["messages"]
    assert (tool_results(second), second["output"]) == (["42", "109876463"], answer(109876463))
    assert (state(page), words in reason(page)) == (("wasm", ["fell-back"]), True), reason(page)
    assert host.requests == []


@pytest.mark.full
def test_a_worker_that_dies_on_webgpu_is_replaced_by_one_on_webassembly(page, host):
    assert load(page, host.url, device="webgpu") is None
    [worker] = [worker for worker in page.workers if worker.url.endswith("model-worker.js")]
    with worker.expect_event("close"):
        worker.evaluate("setTimeout(close)")
    page.evaluate("question => faultOf(t.run(question))", QUESTION)  # It may meet the old worker.
    assert (ask(page)["output"], state(page)) == (answer(42), ("wasm", ["fell-back"]))

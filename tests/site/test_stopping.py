"""Stop, and workers that die. Each ends with a valid history and a tab that works."""

import pytest

from support.tabs import QUESTION, ask, multiply_as, notice_kinds, tool_results
from support.tiny import answer

STOP_ON = """([question, kind, options]) => {
  notices.length = 0;
  const stop = new AbortController();
  const wait = kind === "Token" ? 0 : 500;
  const onEvent = (event) => event.kind === kind && setTimeout(() => stop.abort(), wait);
  return t.run(question, {...options, onEvent, signal: stop.signal, approve: () => new Promise(() => {})});
}"""


def stop_on(tab, kind, **options):
    result = tab.evaluate(STOP_ON, [QUESTION, kind, options])
    assert result["finish_reason"] == "cancelled"
    assert ask(tab)["output"] == answer(42)
    return result


def worker(tab, name):
    return next(worker for worker in reversed(tab.workers) if worker.url.endswith(f"{name}-worker.js"))


def test_stop_in_the_middle_of_a_reply(tab):
    assert tool_results(stop_on(tab, "Token", drafts=False)) == []


def test_stop_while_a_call_waits_for_approval(tab):
    app = multiply_as("return 1", app="App([Tool(multiply, requires_approval=True)])")
    assert "did not run" in tool_results(stop_on(tab, "Replied", app=app))[0]


@pytest.mark.parametrize(
    ("keyword", "wait"),
    [("def", "while True: pass"), ("def", "time.sleep(999)"), ("async def", "await asyncio.sleep(999)")],
)
def test_stop_breaks_into_a_tool_and_keeps_what_it_did(tab, keyword, wait):
    app = multiply_as(f"state['begun'] = True\nPath('half').touch()\n{wait}", keyword=keyword)
    result = stop_on(tab, "CallRunning", app=app, files={})
    assert "outcome is unknown" in tool_results(result)[0]
    assert (result["state"], tab.evaluate("Object.keys(t.files)")) == ({"begun": True}, ["half"])
    assert notice_kinds(tab) == []


def test_a_tool_that_cannot_be_interrupted_costs_only_python(tab):
    model = worker(tab, "model")
    ask(tab, app=multiply_as("Path('kept').touch()"), files={})
    result = stop_on(tab, "CallRunning", app=multiply_as("import itertools\nsum(itertools.repeat(0))"))
    assert "outcome is unknown" in tool_results(result)[0]
    assert (notice_kinds(tab), worker(tab, "model")) == (["restarted"], model)
    assert tool_results(ask(tab, app=multiply_as("return os.listdir()")))[0] == '["kept"]'


def test_stop_an_app_file_that_never_finishes_loading(tab):
    define = "t.define({file_name: 'a.py', source: 'while True: pass'}, {signal: AbortSignal.timeout(300)})"
    assert tab.evaluate(f"faultOf({define})")["name"] == "TimeoutError"
    assert ask(tab)["output"] == answer(42)


def test_a_run_that_is_stopped_before_it_begins_keeps_its_prompt(tab):
    result = tab.evaluate("t.run('Hi', {signal: AbortSignal.abort(), state: {n: 1}})")
    assert (result["messages"], result["state"]) == ([{"role": "user", "content": "Hi"}], {"n": 1})
    assert result["finish_reason"] == "cancelled"


def test_leaving_a_stream_stops_its_run(tab):
    script = """async ([question, app]) => {
      const ended = Promise.withResolvers();
      const onEvent = (event) => event.kind === "Result" && ended.resolve(event.finish_reason);
      for await (const event of t.stream(question, {app, onEvent})) if (event.kind === "CallRunning") break;
      return ended.promise;
    }"""
    assert tab.evaluate(script, [QUESTION, multiply_as("while True: pass")]) == "cancelled"


@pytest.mark.parametrize(
    "crash",
    [
        "os._exit(1)",
        pytest.param("os.abort()", marks=pytest.mark.full),
        "import js; js.close()\nawait asyncio.sleep(9)",
    ],
)
def test_a_lost_interpreter_is_reported_and_replaced(tab, crash):
    fault = tab.evaluate(
        "([q, app]) => faultOf(t.run(q, {app}))", [QUESTION, multiply_as(crash, keyword="async def")]
    )
    assert (fault["name"], "Python stopped" in fault["message"]) == ("InterpreterLost", True)
    assert ask(tab)["output"] == answer(42)


def test_a_model_worker_that_dies_in_mid_run_is_reported_and_replaced(tab):
    worker(tab, "model").evaluate("() => { MessagePort.prototype.postMessage = () => close() }")
    fault = tab.evaluate("q => faultOf(t.run(q))", QUESTION)
    assert (fault["name"], "running the model" in fault["message"]) == ("ModelError", True)
    assert ask(tab)["output"] == answer(42)


def test_no_call_is_built_from_scores_that_are_not_numbers(tab):
    spoil = """() => {
      const post = MessagePort.prototype.postMessage;
      MessagePort.prototype.postMessage = function (message, options) {
        MessagePort.prototype.postMessage = post;
        for (const name of ["logits", "totals"]) message.value[name].fill(NaN);
        post.call(this, message, options);
      };
    }"""
    worker(tab, "model").evaluate(spoil)
    fault = tab.evaluate("q => faultOf(t.run(q, {tool_choice: 'required'}))", QUESTION)
    assert (fault["name"], "NaN" in fault["message"]) == ("ModelError", True)


def test_closing_rejects_what_runs_and_what_follows(tab):
    script = """async ([question, app]) => {
      const onEvent = (event) => event.kind === "CallRunning" && t.close();
      return [await faultOf(t.run(question, {app, onEvent})), await faultOf(t.run(question))];
    }"""
    faults = tab.evaluate(script, [QUESTION, multiply_as("while True: pass")])
    assert [fault["name"] for fault in faults] == ["Closed", "Closed"]

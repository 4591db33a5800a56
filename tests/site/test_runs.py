"""`tabcall.js` at work, on the tiny model."""

import json

import pytest

from support.tabs import QUESTION, ask, multiply_as, tool_results
from support.tiny import GREETING, answer

BIG = 7203948576102938471
NEEDS_APPROVAL = "App([Tool(multiply, requires_approval=True)])"
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}


def test_a_run_calls_the_first_app_and_answers(tab):
    result = tab.evaluate("""t.run("What's 1234567 times 8765432?")""")
    assert (result["output"], result["finish_reason"]) == (answer(10821513087944), "stop")
    assert [(c["name"], c["arguments"]) for c in result["tool_calls"]] == [
        ("multiply", {"a": 1234567, "b": 8765432})
    ]
    assert tab.evaluate("[t.device, t.threads === Math.min(navigator.hardwareConcurrency, 8)]") == [
        "wasm",
        True,
    ]


def test_progress_counts_every_byte_and_never_goes_back(tab):
    steps, total = tab.evaluate("progress"), tab.evaluate("module.site().then(site => site.bytes)")
    loaded = [step["loaded"] for step in steps]
    assert loaded == sorted(loaded)
    assert (loaded[0], loaded[-1], {step["total"] for step in steps}) == (0, total, {total})
    assert list(dict.fromkeys(step["stage"] for step in steps)) == ["downloading", "starting", "ready"]


def test_a_stream_has_checkpoints_around_each_call_and_ends_with_the_result(tab):
    app = multiply_as("state['calls'] = 1\nreturn a * b")
    events = tab.evaluate("([q, app]) => Array.fromAsync(t.stream(q, {app}))", [QUESTION, app])
    kinds = [event["kind"] for event in events]
    running = kinds.index("CallRunning")
    before, _, after = events[running + 1 : running + 4]
    assert kinds[running + 1 : running + 4] == ["Checkpoint", "ToolResult", "Checkpoint"]
    assert "outcome is unknown" in tool_results(before)[0]
    assert (before["state"], after["state"], tool_results(after)) == ({}, {"calls": 1}, ["42"])
    assert "".join(event["text"] for event in events if event["kind"] == "TextDelta") == answer(42)
    assert (kinds.count("Result"), kinds[-1]) == (1, "Result")


def test_warming_fills_the_cache(tab):
    app = multiply_as("return a * b", app="App([multiply], instructions='Be brief, and be kind.')")
    tab.evaluate("app => t.warm({app})", app)
    first = "([q, app]) => Array.fromAsync(t.stream(q, {app})).then(all => all.find(e => e.usage?.passes))"
    usage = tab.evaluate(first, [QUESTION, app])["usage"]
    assert usage["prompt_tokens"] - usage["cached_tokens"] < 25


def test_big_integers_stay_exact_in_arguments_results_state_and_output(tab):
    app = multiply_as(
        "state['n'] += 1\nreturn a + b", app="App([Tool(multiply, requires_approval=True, final=True)])"
    )
    edited = json.dumps({"a": BIG, "b": 1})
    result = tab.evaluate(
        "([q, app, edited, state]) => t.run(q, {app, state, approve: () => edited})",
        [QUESTION, app, edited, json.dumps({"n": BIG})],
    )
    assert result["messages"][1]["tool_calls"][0]["function"]["arguments"] == edited
    assert result["tool_calls"][0]["arguments_json"] == edited
    assert [*tool_results(result), result["output_json"]] == [str(BIG + 1)] * 2
    assert json.loads(result["state_json"]) == {"n": BIG + 1}


@pytest.mark.parametrize("approve", ["undefined", "() => false", "() => {}", "async () => 1"])
def test_a_call_runs_only_on_a_clear_yes(tab, approve):
    app = multiply_as("return a * b", app=NEEDS_APPROVAL)
    result = tab.evaluate(f"([q, app]) => t.run(q, {{app, approve: {approve}}})", [QUESTION, app])
    assert result["tool_calls"] == []
    assert "did not run" in tool_results(result)[0]


def test_an_approver_that_throws_fails_the_run_with_its_own_error(tab):
    run = "([q, app]) => faultOf(t.run(q, {app, approve() { throw new RangeError('No dialog') }}))"
    fault = tab.evaluate(run, [QUESTION, multiply_as("return a * b", app=NEEDS_APPROVAL)])
    assert (fault["name"], fault["message"]) == ("JavaScriptError", "RangeError: No dialog")


def run_with_javascript(tab, run, options=""):
    tool = f"{{name: 'multiply', description: 'Multiply two integers.', parameters, run: {run}, {options}}}"
    script = f"([q, parameters, edited]) => t.run(q, {{app: null, tools: [{tool}], approve: () => edited}})"
    return tab.evaluate(script, [QUESTION, SCHEMA, json.dumps({"a": BIG, "b": 1})])


def test_a_javascript_tool_is_called(tab):
    assert run_with_javascript(tab, "async ({a, b}) => a * b")["output"] == answer(42)


def test_a_javascript_tool_takes_and_gives_big_integers_and_nulls(tab):
    result = run_with_javascript(tab, "({a}) => ({next: a + 1n, rest: null})", "requires_approval: true")
    assert json.loads(tool_results(result)[0]) == {"next": BIG + 1, "rest": None}


def test_what_a_javascript_tool_throws_goes_to_the_model(tab):
    result = run_with_javascript(tab, "() => { throw new Error('The form is locked') }")
    assert tool_results(result)[0] == "Error: JavaScriptError: The form is locked"


def test_a_javascript_tool_may_use_the_model_itself(tab):
    inner = "() => t.run('Hello!', {app: null}).then(result => result.output)"
    assert tool_results(run_with_javascript(tab, inner))[0] == GREETING


def test_tools_read_and_write_the_working_folder(tab):
    app = multiply_as("Path('out/é 1.txt').write_text(Path('in/n.txt').read_text() * 2)\nreturn 1")
    script = """async ([q, app]) => {
      const files = {"in/n.txt": new TextEncoder().encode("ab"), out: null, empty: new Uint8Array()};
      const events = await Array.fromAsync(t.stream(q, {app, files}));
      const [changed, ...others] = events.filter(event => event.kind === "FilesChanged");
      const texts = Object.entries(changed.files).map(([p, b]) => [p, b && new TextDecoder().decode(b)]);
      return [Object.fromEntries(texts), others.length, changed.files === t.files];
    }"""
    files = {"empty": "", "in": None, "in/n.txt": "ab", "out": None, "out/é 1.txt": "abab"}
    assert tab.evaluate(script, [QUESTION, app]) == [files, 0, True]
    assert tool_results(ask(tab, app=multiply_as("return len(os.listdir())"))) == ["3"]
    assert tool_results(ask(tab, app=multiply_as("return len(os.listdir())"), files={})) == ["0"]


@pytest.mark.parametrize("path", ["../up", "/etc/x", "a//b", ""])
def test_a_path_outside_the_working_folder_is_refused(tab, path):
    fault = tab.evaluate("path => faultOf(t.run('Hi', {files: {[path]: new Uint8Array(1)}}))", path)
    assert (fault["name"], "relative" in fault["message"]) == ("RequestError", True)


def test_a_file_in_the_working_folder_cannot_be_imported(tab):
    app = multiply_as("import dropped")
    result = tab.evaluate(
        "([q, app]) => t.run(q, {app, files: {'dropped.py': new Uint8Array()}})", [QUESTION, app]
    )
    assert "No module named 'dropped'" in tool_results(result)[0]


@pytest.mark.parametrize("error", ["SystemExit(3)", "KeyboardInterrupt", "MemoryError"])
def test_no_exception_in_a_tool_leaves_a_run_hanging(tab, error):
    race = """([question, app]) =>
      Promise.race([faultOf(t.run(question, {app})), new Promise(end => setTimeout(end, 30000, "hung"))])"""
    assert tab.evaluate(race, [QUESTION, multiply_as(f"raise {error}")]) != "hung"
    assert ask(tab)["output"] == answer(42)


def test_an_apps_globals_last_until_it_is_edited(tab):
    counting = multiply_as("seen.append(a)\nreturn len(seen)", extra="seen = []")
    edited = counting | {"source": counting["source"] + "\n# Edited."}
    assert [tool_results(ask(tab, app=app)) for app in (counting, counting, edited)] == [["1"], ["2"], ["1"]]


def test_define_gives_what_the_build_gave(tab):
    [built] = tab.evaluate("module.site()")["apps"]
    assert tab.evaluate("app => t.define(app)", built) == built


def test_define_points_at_the_line_at_fault(tab):
    fault = tab.evaluate("faultOf(t.define({file_name: 'a.py', source: '\\ufeffx = 1\\r\\nx / 0\\r\\n'}))")
    assert (fault["name"], fault["line"]) == ("AppError", 2)
    assert "ZeroDivisionError" in fault["message"]


@pytest.mark.parametrize(
    ("call", "name", "words"),
    [
        ("t.run('word '.repeat(9000))", "ContextOverflow", "context"),
        ("t.run('Hi', {toolChoice: 'none'})", "RequestError", "tool_choice"),
        ("t.run('Hi', {app: 'divide'})", "RequestError", "multiply"),
        ("t.run('Hi', {state: '[1'})", "RequestError", "state"),
        ("t.run('Hi', {state: [1]})", "RequestError", "state"),
        ("t.run('Hi', {tools: [{name: 'f'}]})", "ToolDefinitionError", "`run`"),
        ("t.run()", "RequestError", "prompt"),
        ("t.chat.completions.create({messages: [], n: 2})", "RequestError", "'n'"),
        ("t.chat.completions.create({messages: [], stream: true})", "RequestError", "messages"),
    ],
)
def test_a_bad_request_is_refused_by_name(tab, call, name, words):
    fault = tab.evaluate(f"faultOf({call})")
    assert (fault["name"], words in fault["message"]) == (name, True), fault


def test_overlapping_runs_each_get_their_own_answer(tab):
    outputs = tab.evaluate(
        "Promise.all([2, 3, 4].map(async n => (await t.run(`What's ${n} times 11?`)).output))"
    )
    assert outputs == [answer(22), answer(33), answer(44)]


def test_chat_completions_hand_calls_back_and_take_nulls(tab):
    tools = [{"type": "function", "function": {"name": "multiply", "parameters": SCHEMA}}]
    body = {"messages": [{"role": "user", "content": QUESTION}], "tools": tools, "seed": None}
    [choice] = tab.evaluate("body => t.chat.completions.create(body)", body)["choices"]
    [call] = choice["message"]["tool_calls"]
    assert (choice["finish_reason"], choice["message"]["content"]) == ("tool_calls", None)
    assert json.loads(call["function"]["arguments"]) == {"a": 6, "b": 7}

    body["messages"] += [choice["message"], {"role": "tool", "tool_call_id": call["id"], "content": "42"}]
    chunks = tab.evaluate(
        "async b => Array.fromAsync(await t.chat.completions.create({...b, stream: true}))", body
    )
    assert "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == answer(42)


def test_null_reaches_the_prompt_as_null(tab):
    schema = {"type": "object", "properties": {"note": {"type": ["string", "null"], "default": None}}}
    history = [{"role": "user", "content": "Hello!"}, {"role": "assistant", "content": None}]
    script = """async ([parameters, history]) => {
      const options = {app: null, tools: [{name: "note", parameters, run() {}}], history, trace: true};
      const events = await Array.fromAsync(t.stream("Hello!", options));
      return events.find(event => event.kind === "Prompted").spans.map(span => span.text).join("");
    }"""
    prompt = tab.evaluate(script, [schema, history])
    assert '"default": null' in prompt
    assert "<|im_start|>assistant\n<|im_end|>" in prompt

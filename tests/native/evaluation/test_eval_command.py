import asyncio
import json
import os
import re
import shlex
import signal
import sys
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.mock_server import calling, failure, mock_server, words
from support.parity import EXAMPLES
from support.tiny import tiny_checkpoint
from tabcall.testing import ScriptedModel, call
from tabcall_native.cli import main
from tabcall_native.load import load_model

APP = """
print("noise")

def multiply(a: int, b: int) -> int:
    "Multiply two integers."
    open("ran", "w").close()
"""
RIGHT = [call("multiply", a=6, b=7), call("multiply", a=12, b=3), "Hello."]


def product(a, b):
    expected = [{"name": "multiply", "arguments": {"a": a, "b": b}}]
    return {"app": "app.py", "prompt": f"What's {a} times {b}?", "expected": expected}


CASES = [product(6, 7), product(12, 3), {"app": "app.py", "prompt": "Hello!", "expected": []}]


def write(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{json.dumps(line)}\n" for line in lines))


class Interrupted(ScriptedModel):
    """Ctrl-C is pressed when the script runs out."""

    async def generate(self, request):
        if len(self.requests) == len(self._replies):
            signal.raise_signal(signal.SIGINT)
            await asyncio.sleep(60)
        async for event in super().generate(request):
            yield event


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that has `suite/cases.jsonl`. `models` stand in for those it loads."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("tabcall_native.evaluation.journal.cache_folder", lambda: tmp_path / "cache")
    write("suite/cases.jsonl", CASES)
    Path("suite/app.py").write_text(APP)

    def run(*options, cases="suite/cases.jsonl", models=None):
        if models is not None:
            monkeypatch.setattr("tabcall_native.evaluation.running.load_model", lambda **_: models.pop(0))
        monkeypatch.setattr(sys, "argv", ["tabcall", "eval", str(cases), *map(str, options)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        report = json.loads(out) if "--json" in options and out else None
        return SimpleNamespace(status=ended.value.code, out=out, err=err, report=report)

    return run


def scripted(*scripts):
    return [ScriptedModel(script) for script in scripts]


def test_a_model_is_scored_and_no_tool_runs(evaluate):
    write("suite/cases.jsonl", [*CASES, product(2, 5) | {"prompt": "What's 2 times 4?"}])
    done = evaluate("--model", tiny_checkpoint(), "--json")
    assert done.status == 0, done.err
    assert {name: part["right"]["count"] for name, part in done.report["categories"].items()} == {
        "no_call": 1,
        "one_call": 2,
    }
    assert done.report["right"]["interval"] == pytest.approx([0.3006, 0.9544], abs=1e-4)
    assert done.report["results"][3]["trial"]["mistake"]["detail"] == "In multiply: b is 4, and should be 5."
    assert "4 of 4 cases, 3 right" in done.err
    (folder,) = Path("tabcall-eval").iterdir()
    assert json.loads((folder / "report.json").read_text()) == done.report
    assert not Path("ran").exists()


def test_the_manuals_commands_run_and_print_what_it_shows(evaluate, monkeypatch):
    manual = (EXAMPLES.parent / "docs/evaluation.md").read_text("utf-8")
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    first = dict(reversed(blocks))
    Path("app.py").write_text(first["python"])
    Path("cases.jsonl").write_text(first["jsonl"])
    asked = {"question": [[{"role": "user", "content": "Hello!"}]], "function": []}
    write("bfcl_eval/data/BFCL_v4_irrelevance.json", [{"id": "irrelevance_0"} | asked])
    monkeypatch.setattr(
        "tabcall_native.evaluation.running.load_model",
        lambda model, **options: load_model(tiny_checkpoint(), **options),
    )
    printed = []
    for line in "".join(text for kind, text in blocks if kind == "sh").splitlines():
        cases, *options = shlex.split(line.removeprefix("tabcall eval "))
        done = evaluate(*options, cases=cases)
        assert done.status == 0, done.err
        printed.append(done.out)
    assert first["text"] in printed[0]


@pytest.mark.full
@pytest.mark.parametrize("backend", ["torch", "browser"])
def test_back_ends_make_the_same_calls(evaluate, backend):
    done = evaluate("--model", tiny_checkpoint(), "--precision", "fp32", "--against", backend, "--json")
    comparison = done.report["comparison"]
    assert (comparison["same_calls"]["count"], comparison["other"]["right"]["count"]) == (3, 3)


def test_a_server_is_scored_and_resumed_after_it_was_down(evaluate):
    with mock_server() as server:
        server.responses += [calling("multiply", a=6, b=7), failure(401), failure(401)]
        down = evaluate("--base-url", server.url, "--model", "m")
        assert (down.status, down.out) == (1, "")
        assert "Stopped after 1 of 3" in down.err
        server.responses += [
            failure(400, "Bad schema."),
            words("Hi."),
            failure(400, "Bad schema."),
            words("Hi."),
        ]
        done = evaluate("--base-url", server.url, "--model", "m", "--json")
    assert done.report["subject"] == {"model": "m", "backend": "openai", "base_url": server.url}
    assert (done.report["right"]["count"], done.report["mistakes"]["error"]) == (2, 1)
    assert "cases.jsonl:2" in done.err and "Bad schema." in done.err


def test_the_summary_has_both_scores_and_the_share_of_same_calls(evaluate):
    done = evaluate("--against", "torch", models=scripted(RIGHT, [RIGHT[0], call("multiply", a=1), "Hi."]))
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert [line for line in lines if line.startswith(("scripted", "all", "Mistakes", "Invalid"))] == [
        "scripted on onnx",
        "all 3 of 3 100.0% 43.9% to 100.0%",
        "Mistakes: none.",
        "Invalid calls stopped before dispatch: 0. No tool was run.",
        "scripted on torch",
        "all 2 of 3 66.7% 20.8% to 93.9%",
        "Mistakes: invalid 1.",
        "Invalid calls stopped before dispatch: 1. No tool was run.",
    ]
    assert "The calls are the same in 2 of 3 cases (66.7%" in lines[-1]


def test_a_back_end_against_itself_is_really_run_twice(evaluate):
    done = evaluate("--against", "onnx", "--json", models=scripted(RIGHT, ["No."] * 3))
    assert done.report["comparison"]["same_calls"]["count"] == 1


def test_an_earlier_report_can_be_the_other_side(evaluate):
    evaluate("--out", "before", models=scripted(["No.", *RIGHT[1:]]))
    write("suite/cases.jsonl", CASES[::-1])
    done = evaluate("--against", "before/report.json", "--json", models=scripted(RIGHT[::-1]))
    comparison = done.report["comparison"]
    assert (comparison["gained"], comparison["lost"]) == (1, 0)
    assert comparison["differences"] == [f"{Path('suite/cases.jsonl')}:3"]


@pytest.mark.parametrize(("threshold", "status"), [("66", 0), ("66.7%", 3), ("0", 0), ("0.8", 2), ("nan", 2)])
def test_a_score_under_the_threshold_fails(evaluate, threshold, status):
    done = evaluate("--fail-under", threshold, "--out", "out", models=scripted(["No.", *RIGHT[1:]]))
    assert done.status == status
    assert Path("out/report.html").exists() == (status != 2)


def test_a_score_at_the_threshold_passes(evaluate):
    assert evaluate("--fail-under", "100", models=scripted(RIGHT)).status == 0


def test_an_interrupted_run_resumes_and_a_finished_one_starts_over(evaluate):
    stopped = evaluate(models=[Interrupted(RIGHT[:1])])
    assert (stopped.status, stopped.out) == (130, "")
    (journal,) = Path("cache/evaluations").iterdir()
    with journal.open("a") as file:
        file.write('\n["cut sho')
    assert "Stopped after 2 of 3" in evaluate(models=[Interrupted(RIGHT[1:2])]).err
    resumed = evaluate("--json", models=scripted(RIGHT[2:]))
    assert resumed.report["right"]["count"] == 3
    assert resumed.report["results"][0]["trial"]["calls"][0]["arguments"] == {"a": 6, "b": 7}
    assert evaluate("--json", models=scripted(["No."] * 3)).report["right"]["count"] == 1


@pytest.mark.parametrize(
    ("options", "change"),
    [
        (["--fresh"], {}),
        (["--backend", "torch"], {}),
        (["--max-tokens", "9"], {}),
        ([], {"suite/app.py": APP.replace("two integers", "a by b")}),
        ([], {"weights/model.safetensors": "retrained"}),
        ([], {"suite/cases.jsonl": "\n".join(map(json.dumps, [product(6, 8), *CASES[1:]]))}),
    ],
)
def test_nothing_stale_is_resumed(evaluate, options, change):
    write("weights/model.safetensors", [])
    evaluate("--model", "weights", models=[Interrupted(RIGHT[:1])])
    for name, text in change.items():
        Path(name).write_text(text)
    done = evaluate("--model", "weights", "--json", *options, models=scripted(["New."] * 3))
    assert [result["trial"]["content"] for result in done.report["results"]] == ["New."] * 3


def test_a_folder_of_bfcls_files_is_read_with_its_answers(evaluate):
    function = {"name": "kiln.fire", "parameters": {"type": "dict", "properties": {"at": {"type": "float"}}}}
    asked = {"question": [[{"role": "user", "content": "Fire it at 900."}]], "function": [function]}
    ids = [{"id": "simple_python_0"}, {"id": "simple_python_1"}]
    truth = {"ground_truth": [{"kiln.fire": {"at": [900.0]}}]}
    write("data/BFCL_v4_simple_python.json", [id | asked for id in ids])
    write("data/possible_answer/BFCL_v4_simple_python.json", [id | truth for id in ids])
    write("data/BFCL_v4_irrelevance.json", [{"id": "irrelevance_0"} | asked])
    write("data/BFCL_v4_multi_turn_base.json", [{}])
    done = evaluate("--limit", 1, "--json", cases="data", models=scripted([call("kiln_fire", at=900)] * 2))
    rates = {name: part["right"]["rate"] for name, part in done.report["categories"].items()}
    assert rates == {"irrelevance": 0, "simple_python": 1}
    assert "Skipping BFCL_v4_multi_turn_base.json" in done.err


def test_the_app_option_serves_lines_without_tools(evaluate):
    write("bare.jsonl", [{"prompt": case["prompt"], "expected": case["expected"]} for case in CASES])
    done = evaluate(
        "bare.jsonl", "--app", "suite/app.py", "--json", cases="bare.jsonl", models=scripted(RIGHT)
    )
    assert done.report["right"]["count"] == done.report["right"]["total"] == 3


def test_the_example_is_a_valid_file_of_cases(evaluate):
    done = evaluate("--json", cases=EXAMPLES / "weather.jsonl", models=scripted(["Hello."] * 10))
    assert (done.report["right"]["count"], done.report["mistakes"]["should_have_called"]) == (3, 7)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"\n", [], "cases.jsonl has no cases"),
        (b'\n{"prompt": "caf\xe9"}', [], "cases.jsonl, line 2: It is not UTF-8"),
        (b'\n\n{"prompt": "a", "app": "gone.py", "expected": []}', [], "line 3: Cannot read the app file"),
        (None, ["gone.jsonl"], "Cannot read gone.jsonl"),
        (None, ["."], "has no .jsonl or .json file"),
        (None, ["--against", "troch"], "There is no back end 'troch'"),
        (None, ["--against", "gone.json"], "Cannot compare with gone.json"),
        (None, ["--out", "suite/app.py"], "Cannot write in"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads(evaluate, content, options, message):
    if content:
        Path("suite/cases.jsonl").write_bytes(content)
    done = evaluate(*options, models=[])
    assert (done.status, done.out) == (1, "")
    assert message in done.err


def test_a_huge_file_is_refused_unread(evaluate):
    os.truncate("suite/cases.jsonl", 201_000_000)
    assert "larger than 200 MB" in evaluate(models=[]).err


def test_a_run_without_one_reply_is_an_error_and_no_score(evaluate):
    done = evaluate("--model", tiny_checkpoint(), "--context", 8)
    assert (done.status, done.out) == (1, "")
    assert "No case got a reply" in done.err


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_the_page_shows_the_failures_and_text_stays_text(evaluate):
    markup = '<img src="x">[red]\x1b'
    write("suite/cases.jsonl", [CASES[0] | {"id": markup, "category": markup, "prompt": markup}, CASES[1]])
    script = [f"<b>No.</b>{markup}", RIGHT[1]]
    done = evaluate("--out", "out", "--against", "torch", models=scripted(script, RIGHT[:2]))
    page = Page("out/report.html")
    assert not page.tags & {"img", "b", "script"}
    for shown in (
        '<b>No.</b><img src="x">',
        "multiply(a=6, b=7)",
        "Should have called (1)",
        "Different calls (1)",
    ):
        assert shown in page.text
    assert "12 times 3" not in page.text
    assert '<img src="x">[red]\\x1b' in done.out

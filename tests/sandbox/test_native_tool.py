"""The tool as it is natively: a real subprocess, running the runner that the page runs too."""

import asyncio
import json
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from support.plots import bar_heights, texts
from tabcall import Agent, State, python_tool
from tabcall.errors import ToolDefinitionError
from tabcall.python_tool import CodeFailed
from tabcall.testing import ScriptedModel
from tabcall_native.sandbox import SANDBOX


def conversation(**options):
    tool, state = python_tool(**options), State()
    return lambda code: tool.call({"code": code}, state=state)


async def failure(call):
    with pytest.raises(CodeFailed) as caught:
        await call
    return str(caught.value)


@pytest.fixture(scope="module")
def python():
    return conversation(max_output=200)


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("print('a')\n1234567 * 8765432", "a\n10821513087944"),
        ("'naïve 日本'", "'naïve 日本'"),
        ("y = 1", "The code ran and printed nothing."),
        ("", "The code ran and printed nothing."),
        ("import sys\nprint('a', file=sys.stderr)\nsys.exit()\nprint('b')", "a"),
        ("print(end='a')\n2", "a\n2"),
        ("print('\\udc80')", "\\udc80"),
        ("import sys\nsys.stdout.buffer.write('é'.encode())\nNone", "é"),
        ("len(str(10**5000))", "5001"),
        ("import os\n_ = os.system('echo from a shell')", "from a shell"),
        ("import pickle\nclass P: pass\ntype(pickle.loads(pickle.dumps(P()))).__name__", "'P'"),
        ("if __name__ == '__main__':\r\n    print('main')\r\n", "main"),
    ],
)
async def test_printed_text_and_the_last_value_come_back(python, code, result):
    assert await python(code) == result


async def test_an_error_shows_what_was_printed_and_only_the_models_own_lines(python):
    message = await failure(
        python("import json\ndef read():\n    return json.loads('')\nprint('so far')\nread()")
    )
    printed, *frames, error = message.splitlines()
    assert printed == "so far"
    assert [frame.partition(", ")[2] for frame in frames] == [
        "line 5: read()",
        "line 3: return json.loads('')",
    ]
    assert error.startswith("json.decoder.JSONDecodeError: Expecting value")


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("1 +", "SyntaxError"),
        ("input()", "EOFError"),
        ("exit(3)", "SystemExit: 3"),
        ("def f(): f()\nf()", "RecursionError"),
        ("raise ValueError('x' * 10**6)", "characters left out"),
        ("bytearray(2**60)", "MemoryError"),
    ],
)
async def test_errors_are_short_and_cost_no_variables(python, code, named):
    await python("kept = 7")
    message = await failure(python(code))
    assert named in message
    assert len(message) < 2_100
    assert await python("kept") == "7"


async def test_long_output_keeps_both_ends(python):
    whole = "".join(f"{n}\n" for n in range(100_000))
    expected = f"{whole[:100]}\n[{len(whole) - 200:,} characters left out]\n{whole[-100:]}"
    assert await python("for n in range(100_000): print(n)") == expected.rstrip()


async def test_each_shown_figure_comes_back_once(python):
    text, bars, line = await python(
        "import matplotlib.pyplot as plt\nprint('two')\nplt.bar(['a', 'b'], [3, 7.5])\nplt.show()\n"
        "plt.plot([1, 2])\nplt.title('売上')"
    )
    assert (text, bars.media_type) == ("two", "image/svg+xml")
    assert bar_heights(bars.data) == pytest.approx([3, 7.5])
    assert "売上" in texts(line.data)
    await failure(python("plt.bar(['x'], [9])\n1 / 0"))
    assert bar_heights((await python("plt.bar(['a'], [2])")).data) == pytest.approx([2])


async def test_a_formula_needs_no_font_of_the_viewers(python):
    svg = (await python("import matplotlib.pyplot as plt\nplt.title(r'$\\sum x$')")).data
    assert (texts(svg), b"DejaVuSans-Oblique" in svg) == ([], True)


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit")
async def test_filling_the_memory_ends_with_a_message():
    message = await failure(conversation(seconds=120)("a = []\nwhile True: a.append(bytearray(1000))"))
    assert "MemoryError" in message or "ran out of memory" in message


async def test_conversations_and_their_branches_share_nothing():
    tool, state = python_tool(), State()
    await tool.call({"code": "secret = 1"}, state=state)
    branch = State(state)
    assert await tool.call({"code": "secret"}, state=state) == "1"
    assert await tool.call({"code": "'secret' in dir()"}, state=State()) == "False"
    assert await tool.call({"code": "'secret' in dir()"}, state=branch) == (
        "Python was restarted before this call. Variables and imports from earlier calls are gone.\nFalse"
    )


def test_only_the_most_recent_interpreters_stay():
    closed = []

    class Interpreter:
        def close(self):
            closed.append(self)

    sandbox, interpreters = replace(SANDBOX, capacity=2, idle={}), [Interpreter() for _ in range(3)]
    tickets = [sandbox.keep(interpreter) for interpreter in interpreters]
    assert (closed, list(sandbox.idle)) == (interpreters[:1], tickets[1:])


def test_variables_outlive_an_event_loop():
    python = conversation()
    asyncio.run(python("x = 20"))
    assert asyncio.run(python("x + 1")) == "21"


async def test_the_code_has_the_working_folder_but_no_secrets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP_API_KEY", "made-up")
    (tmp_path / "prices.py").write_text("TEA = 3")
    (tmp_path / "random.py").write_text("raise SystemExit('shadowed')")
    code = "import os, prices, random\nopen('out.txt', 'w').write('x')\nprices.TEA, os.getenv('SHOP_API_KEY')"
    assert await conversation()(code) == "(3, None)"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.txt", "prices.py", "random.py"]


async def test_a_crash_says_that_variables_were_lost():
    python = conversation()
    assert await failure(python("import os\nos._exit(9)")) == (
        "Python crashed or quit, with exit code 9. Variables and imports from earlier calls are gone."
    )
    assert await python("1") == "1"


@pytest.fixture
def lingering():
    """Code that starts a process and loops, and a function that waits until that process has connected."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        child = f"import socket; socket.create_connection({server.getsockname()}).recv(1)"
        code = (
            f"import subprocess, sys\nsubprocess.Popen([sys.executable, '-c', {child!r}])\nwhile True: pass"
        )
        yield code, lambda: server.accept()[0]


def has_ended(connection):
    with connection:
        connection.settimeout(30)
        try:
            return connection.recv(1) == b""
        except ConnectionResetError:
            return True


async def test_the_time_limit_ends_the_code_and_what_it_started(lingering):
    code, connected = lingering
    python = conversation(seconds=2)
    assert await failure(python(code)) == (
        "The code was stopped at its time limit of 2 s. Variables and imports from earlier calls are gone."
    )
    assert has_ended(connected())


async def test_a_cancel_ends_them_too_and_the_next_call_says_so(lingering):
    code, connected = lingering
    python = conversation()
    await python("x = 1")
    call = asyncio.ensure_future(python(code))
    connection = await asyncio.to_thread(connected)
    call.cancel()
    await asyncio.wait([call])
    assert has_ended(connection)
    assert (await python("2")).startswith("Python was restarted")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups to end")
def test_nothing_outlives_a_parent_that_is_killed(lingering):
    code, connected = lingering
    script = f"import asyncio, tabcall; asyncio.run(tabcall.python_tool().call({{'code': {code!r}}}))"
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        try:
            connection = connected()
        finally:
            parent.kill()
    assert has_ended(connection)


@pytest.mark.parametrize(
    ("approve", "ran"), [(None, False), (lambda call: False, False), (lambda call: True, True)]
)
async def test_an_agent_runs_code_only_once_it_is_approved(tmp_path, approve, ran):
    code = f"open({str(tmp_path / 'ran')!r}, 'w').write('abc')"
    call = f"<tool_call>{json.dumps({'name': 'run_python', 'arguments': {'code': code}})}</tool_call>"
    result = await Agent(ScriptedModel([call, "Done."]), tools=[python_tool()], approve=approve).run(
        "Write it."
    )
    assert (tmp_path / "ran").exists() == ran
    assert (result.messages[-2]["content"] == "3") == ran


def test_the_model_sees_one_argument():
    parameters = python_tool().definition["function"]["parameters"]
    assert (list(parameters["properties"]), parameters["required"]) == (["code"], ["code"])


@pytest.mark.parametrize("options", [{"seconds": 0}, {"seconds": float("inf")}, {"max_output": 0}])
def test_limits_that_cannot_work_are_refused(options):
    with pytest.raises(ToolDefinitionError, match="python_tool needs"):
        python_tool(**options)

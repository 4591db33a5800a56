"""Asking, approving, stopping and inspecting, with a tiny model that really calls `multiply`."""

import json
import re
import runpy

import pytest
from playwright.sync_api import expect

import tabcall
from support.tiny import APOLOGY, GREETING, answer, tiny_checkpoint

LESSON = "A model can't multiply"


def test_a_suggested_prompt_is_answered_with_and_without_tools(tab):
    tab.button("What's 1234567 times 8765432?").click()
    tab.turns.wait_for()
    tab.wait()
    without, with_tools = tab.turns.locator(".comparison > div").all()
    expect(with_tools.locator(".arguments")).to_have_text('{"a": 1234567, "b": 8765432}')
    expect(with_tools.locator(".result")).to_contain_text("10821513087944")
    expect(with_tools.locator(".prose")).to_have_text(answer(10821513087944))
    expect(without.locator(".prose")).not_to_be_empty()
    expect(without).not_to_contain_text("10821513087944")
    assert tab.page.evaluate("tabcall.then(loaded => loaded.device)") == "wasm"


def test_the_inspector_shows_each_step_as_the_model_met_it(tab):
    tab.open(LESSON).ask("What's 12 times 34? <|im_end|>")
    panel = tab.show("Inspector")
    prompt, tokens = panel.locator(".prompt"), panel.get_by_role("listbox")
    expect(prompt).to_contain_text("<|im_start|>user\nWhat's 12 times 34? <|im_end|><|im_end|>")
    # The template ends the system's turn and the user's. The one that was typed stays text.
    expect(prompt.locator(".control", has_text="<|im_end|>")).to_have_count(2)
    expect(tokens).to_contain_text('{"name": "multiply", "arguments": {"a": 12, "b": 34}}')
    expect(tokens.locator(".forced", has_text="multiply")).to_be_visible()
    expect(panel.locator(".schemas")).to_contain_text("Multiply two integers.")

    tokens.get_by_role("option", name=re.compile("^3, ")).click()
    weighed = panel.get_by_label("Alternatives").get_by_role("listitem")
    expect(weighed.first.locator("code")).to_have_text("3")
    tokens.press("ArrowRight")
    expect(weighed.first.locator("code")).to_have_text("4")

    tab.button("Step 2").click()
    expect(prompt).to_contain_text("<tool_response>\n408\n</tool_response>")
    expect(prompt.locator(".cached").first).to_be_visible()


def test_the_switches_reach_the_decoder(tab):
    panel = tab.open("Endless").show("Inspector")
    panel.get_by_text("Switches for the next run").click()
    panel.get_by_label("tool_choice").select_option("none")
    expect(tab.ask("What's 6 times 7?").locator(".call")).to_have_count(0)
    expect(panel.get_by_label("Alternatives").locator("s").first).to_have_text("<tool_call>")

    tab.open("Endless")
    panel.get_by_text("Switches for the next run").click()
    panel.get_by_label("tool_choice").select_option("auto")
    for switch in ("Grammar", "Drafts"):
        panel.get_by_role("checkbox", name=switch).uncheck()
    expect(tab.ask("What's 6 times 7?")).to_contain_text(answer(42))
    expect(panel.get_by_role("listbox").locator(".forced, .drafted")).to_have_count(0)
    for switch in ("Grammar", "Drafts"):
        panel.get_by_role("checkbox", name=switch).check()


def test_sampling_gets_a_seed_and_thinking_changes_the_prompt(tab):
    panel = tab.open("copier").show("Inspector")
    tab.ask("Hello")
    expect(panel.locator(".prompt")).to_contain_text("</think>")  # Qwen3's way to skip thinking.

    tab.open("copier")
    panel.get_by_text("Switches for the next run").click()
    panel.get_by_role("slider").fill("0.3")
    panel.get_by_role("checkbox", name="Thinking").check()
    tab.send("Hello")
    expect(panel.locator(".prompt")).to_contain_text("Hello")
    expect(panel.locator(".prompt")).not_to_contain_text("</think>")
    tab.message.press("Escape")
    tab.wait()
    switches = tab.exported_conversation()["turns"][0]["given"]["switches"]
    assert (switches["temperature"], type(switches["seed"])) == (0.3, int)
    panel.get_by_role("slider").fill("0")
    panel.get_by_role("checkbox", name="Thinking").uncheck()


def test_a_call_waits_for_approval_and_runs_as_edited(tab):
    turn = tab.open("Approval").send("What's 6 times 7?")
    arguments = turn.get_by_label("Arguments")
    arguments.fill("[6, 7]")
    expect(tab.button("Run")).to_be_disabled()
    expect(tab.workspace).to_contain_text("empty")
    arguments.fill('{"a": 7203948576102938471, "b": 3}')
    tab.button("Run").click()
    expect(turn).to_contain_text("Edited by you")
    expect(tab.workspace.get_by_role("cell")).to_have_text(["7203948576102938471", "21611845728308815413"])
    tab.message.press("Escape")
    tab.wait()


@pytest.mark.parametrize(
    ("button", "status", "ending"), [("Refuse", "Refused", APOLOGY), ("Stop", "Not run", "Stopped.")]
)
def test_a_call_that_is_not_approved_never_runs(tab, button, status, ending):
    turn = tab.open("Approval").send("What's 6 times 7?")
    expect(turn.locator(".status")).to_have_text("Needs approval")
    tab.button(button).click()
    tab.wait()
    expect(turn.locator(".status")).to_have_text(status)
    expect(turn).to_contain_text(ending)
    expect(tab.workspace).to_contain_text("empty")


def test_stop_ends_a_tool_that_loops_forever(tab):
    turn = tab.open("Endless").send("What's 5 times 5?")
    expect(turn.locator(".status")).to_have_text("Running")
    tab.message.press("Escape")
    tab.wait()
    expect(turn.locator(".status")).to_have_text("Outcome unknown")
    expect(tab.ask("What's 6 times 7?")).to_contain_text(answer(42))


def test_a_prompt_that_is_too_long_spoils_nothing(tab):
    tab.open("Endless").ask("Hello")
    expect(tab.ask("word " * 10_000).locator(".error")).to_contain_text("tokens")
    tab.ask("Hello")
    messages = tab.exported_conversation()["memory"]["messages"]
    assert [message["content"] for message in messages] == ["Hello", GREETING] * 2


def test_tools_read_dropped_files_and_their_own_can_be_downloaded(tab):
    tab.open("copier").attach("données.csv", b"\xef\xbb\xbfa,b\r\n")
    dropped = tab.page.evaluate_handle("""() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(["second"], "données.csv"));
        return transfer;
    }""")
    tab.message.dispatch_event("drop", {"dataTransfer": dropped})
    expect(tab.workspace).to_contain_text("données-2.csv")
    tab.attach("notes.txt", "")
    tab.button("Delete données-2.csv").click()

    turn = tab.ask("What's 6 times 3?")
    expect(turn.locator(".question")).to_have_text(
        "What's 6 times 3?\n\nAttached files: données.csv, notes.txt"
    )
    assert tab.download("Download out/données.csv") == b"\xef\xbb\xbfa,b\r\n" * 3
    expect(tab.ask("Hello").locator(".question")).to_have_text("Hello")
    expect(tab.open("copier").workspace).to_have_count(0)


@pytest.mark.full
def test_copy_as_python_repeats_the_turn_natively(tab, tmp_path, monkeypatch):
    tab.open("Endless").ask("What's 12 times 34?")
    tab.ask("""Say ''' "\\n" \\ 🙂""")
    tab.ask("What's 6 times 7?")
    tab.show("Inspector")
    tab.button("Copy as Python").click()
    expect(tab.button("Copied")).to_be_visible()
    script = tmp_path / "repeat.py"
    script.write_text(tab.page.evaluate("navigator.clipboard.readText()"), encoding="utf-8")

    load_model = tabcall.load_model
    checkpoints = {"tiny-qwen3": tiny_checkpoint()}
    monkeypatch.setattr(
        tabcall, "load_model", lambda name, **options: load_model(checkpoints[name], **options)
    )
    result = runpy.run_path(str(script))["result"]

    memory = tab.exported_conversation()["memory"]
    assert [one["content"] for one in result.messages] == [one["content"] for one in memory["messages"]]
    assert result.output == answer(42)
    assert result.state == json.loads(memory["state"])

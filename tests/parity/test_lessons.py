"""Each lesson's first suggested prompt, with a real model: clicked in the page, and run on torch."""

import json
import warnings
from base64 import b64decode

import pytest
from matplotlib import pyplot
from playwright.sync_api import expect

from support.browser import chromium, new_context, serve_site  # noqa: F401
from support.models import REAL_MODEL
from support.page import Tab
from support.parity import EXAMPLES, lesson, replies, request_for
from support.plots import bar_heights
from tabcall import load_model
from tabcall_export import cached_bundle

pytestmark = pytest.mark.full

RIGHT = {  # The call, with the arguments that the prompt decides.
    "multiply": ("multiply", {"a": 1234567, "b": 8765432}),
    "ask_first": ("add", {"a": 1234513543214, "b": 1111998778}),
    "plot": ("run_python", {}),
    "conversation": ("respond", {}),
    "weather": ("get_temperature", {"location": "Paris"}),
    "shop": ("get_t_shirts", {}),
    "files": ("create_directory", {"path": "pancakes-rule"}),
}
INVENTED = {"plot": "code", "conversation": "response"}
"""What the model makes up. In int8 a close choice of word can flip, so these are compared in fp32."""
PATIENCE_MS = 300_000


@pytest.fixture(scope="module")
def reference():
    return load_model(REAL_MODEL, backend="torch")


@pytest.fixture(scope="module")
def tab(chromium, serve_site):  # noqa: F811
    url = serve_site([EXAMPLES / f"{name}.py" for name in RIGHT], cached_bundle(REAL_MODEL), demo=True)
    with new_context(chromium, viewport={"width": 1440, "height": 900}) as context:
        yield Tab(context.new_page(), url)


@pytest.mark.parametrize("name", RIGHT)
def test_the_first_prompt_gives_the_right_call(name, tab, reference):
    app = lesson(name)
    settings = {"tool_choice": "required"} if name == "plot" else {}  # As the lesson tells its reader to.
    request = request_for(app, app.examples[0], max_tokens=400, **settings)
    [torch] = replies(reference, [request])
    [(tool, arguments)] = torch.calls
    assert tool == RIGHT[name][0]
    assert arguments.items() >= RIGHT[name][1].items()
    if name in INVENTED:
        with load_model(REAL_MODEL, backend="browser", precision="fp32") as exact:
            assert replies(exact, [request])[0].calls == torch.calls

    tab.open(app.title)
    if settings:
        tab.page.get_by_label("tool_choice").first.select_option("required")
    tab.button(app.examples[0]).click()
    approval = tab.turns.get_by_role("button", name="Run", exact=True)
    if app.tools[0].requires_approval and name != "plot":
        approval.click(timeout=PATIENCE_MS)
    expect(tab.turns.locator(".call").first).to_be_visible(timeout=PATIENCE_MS)
    expect(tab.button("Send")).to_be_visible(timeout=PATIENCE_MS)

    messages = tab.exported_conversation()["memory"]["messages"]
    [call] = messages[1]["tool_calls"]
    given = json.loads(call["function"]["arguments"])
    invented = {INVENTED[name]: given[INVENTED[name]]} if name in INVENTED else {}
    assert (call["function"]["name"], given) == (tool, arguments | invented)
    expect(tab.turns.locator(".call .status").first).to_have_text("Done")
    if name == "plot":
        figure = tab.turns.locator("figure img").first.get_attribute("src")
        assert bar_heights(b64decode(figure.partition(",")[2])) == pytest.approx(
            heights_asked(given["code"]), abs=1e-3
        )


def heights_asked(code):
    """The bars that matplotlib itself draws for the code."""
    pyplot.switch_backend("svg")
    with pyplot.rc_context(), warnings.catch_warnings(action="ignore"):  # `show` has no window.
        exec(code, {})
    heights = [bar.get_height() for bar in pyplot.gca().patches]
    pyplot.close("all")
    return heights

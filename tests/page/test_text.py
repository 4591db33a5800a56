"""Answers render well, and no text from anyone runs script or loads anything."""

from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from support.archives import archive, call, step, turn
from support.browser import new_context
from support.page import Tab

MARKDOWN = """
<script>window.ran = true</script>

<img src="{bait}/img" onerror="window.ran = true"> <iframe src="{bait}/frame"></iframe>

<svg onload="window.ran = true"><image href="{bait}/svg"/></svg> <style>@import "{bait}/css";</style>

![picture]({bait}/picture) [link](javascript:window.ran=true) [data](data:text/html,x) <javascript:alert(1)>

[quote]({bait}/"onmouseover="window.ran=true)

$\\href{{javascript:window.ran=true}}{{x}}$ $\\includegraphics{{{bait}/tex}}$
$\\style{{background:url({bait}/style)}}{{x}}$ $\\text{{<img src={bait}/text>}}$

The end.
"""

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="fetch('{bait}/onload')">
<script>fetch("{bait}/script")</script><style>@import "{bait}/css";</style>
<image href="{bait}/image"/></svg>"""

ACTIVE = ":is(script, iframe, style, img:not([src^='data:']), svg:not(.icon), [onmouseover])"


@pytest.fixture
def bait():
    """A server of our own that nothing should ask for anything."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def unguarded(chromium, url):
    """A tab without the content security policy, so that the sanitising is tested alone."""
    with new_context(chromium, bypass_csp=True) as context:
        yield Tab(context.new_page(), url)


def assert_inert(tab, bait):
    expect(tab.page.locator(f"#page {ACTIVE}")).to_have_count(0)
    expect(tab.turns.locator("a:not([href^=http])")).to_have_count(0)
    tab.page.evaluate("url => fetch(url, {mode: 'no-cors'}).catch(() => {})", f"{bait.url}/control")
    assert bait.asked == ["/control"]
    assert tab.page.evaluate("window.ran") is None


def answered(tab, markdown):
    tab.open("Echo").attach("answer.md", markdown)
    return tab.ask("What's 6 times 7?").locator(".prose")


def test_tables_and_latex_render_and_prices_stay_prices(unguarded):
    prose = answered(
        unguarded,
        "| Shirt | Price |\n|---|---|\n| **Owl** | $18 |\n\nFrom $18 to $22, or `$x$` <b>plain</b> 1 < 2.\n\n"
        "So $ 6 \\times 7 $, $x_1$ and \\(y\\):\n$$\n\\frac{1}{2}\n$$\n\\[ \\boxed{42} \\]\n\n"
        "Broken: $\\frac{$",
    )
    expect(prose.get_by_role("cell")).to_have_text(["Owl", "$18"])
    expect(prose).to_contain_text("From $18 to $22, or $x$ <b>plain</b> 1 < 2.")
    expect(prose.locator("math")).to_have_text(["6×7", "x1", "y", "12", "42"])
    expect(prose.locator("math[display=block]")).to_have_count(2)
    expect(prose).to_contain_text("Broken: $\\frac{$")


@pytest.mark.parametrize("markdown", ["> " * 5_000 + "deep", "[" * 300_000], ids=["nested", "huge"])
def test_an_absurd_answer_is_shown_as_plain_text(unguarded, markdown):
    expect(answered(unguarded, markdown)).to_contain_text(markdown[:100])


def test_text_from_a_user_or_a_tool_is_inert(unguarded, bait):
    hostile = MARKDOWN.format(bait=bait.url)
    expect(answered(unguarded, hostile)).to_contain_text("<script>window.ran = true</script>")
    unguarded.attach("<img src=x onerror=window.ran=true>.txt", "")
    question = unguarded.send(hostile).locator(".question")
    expect(question).to_contain_text("<script>window.ran = true</script>")
    unguarded.message.press("Escape")
    unguarded.wait()
    assert_inert(unguarded, bait)


def test_a_tools_svg_is_drawn_and_inert(unguarded, bait):
    svg = SVG.format(bait=bait.url)
    unguarded.open("Echo").attach("figure.svg", svg)
    expect(unguarded.ask("What's 6 times 7?").get_by_role("img")).to_have_js_property("naturalWidth", 40)
    assert unguarded.download("Download multiply-1.svg").decode() == svg
    assert_inert(unguarded, bait)


def test_an_imported_conversation_is_inert(unguarded, bait):
    text = MARKDOWN.format(bait=bait.url)
    image = {"data": b64encode(SVG.format(bait=bait.url).encode()).decode(), "media_type": "image/svg+xml"}
    hostile_call = call(name=text, arguments=text, result=text, images=[image])
    work = archive(turn(text, step(text, [hostile_call]) | {"reasoning": text}), app="copier", title=text)
    expect(unguarded.open("copier").import_(work)).to_contain_text("Imported 1")
    unguarded.button("Close").click()
    unguarded.conversations.click()
    expect(unguarded.turns.get_by_role("img")).to_have_js_property("naturalWidth", 40)
    assert_inert(unguarded, bait)


def test_the_policy_would_stop_what_got_past_the_sanitiser(bare_tab, bait):
    blocked = bare_tab.page.evaluate(
        """url => new Promise((resolve) => {
            const seen = new Set();
            addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
                if (seen.add(effectiveDirective).size === 3) resolve([...seen].sort());
            });
            document.body.insertAdjacentHTML("beforeend", `<img src="${url}" onerror="window.ran = true">`);
            fetch(url).catch(() => {});
        })""",
        bait.url,
    )
    assert blocked == ["connect-src", "img-src", "script-src-attr"]
    assert bait.asked == []

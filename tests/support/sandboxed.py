"""Running chosen code through the Python tool in a page that has the tiny model."""

from support.tabs import QUESTION, multiply_as

# The tiny model calls nothing but `multiply`, so that passes on the code which the test put in the state.
_APP = multiply_as(
    "return await python_tool(seconds=state.pop('seconds')).call({'code': state.pop('code')}, state=state)",
    keyword="async def",
    extra="from tabcall import python_tool",
)
_RUN = """async ([question, app, state, files, stopping]) => {
  const stop = new AbortController();
  let result;
  const onEvent = (event) => {
    if (event.kind === "ToolResult") result ??= event;
    if (event.kind === "CallRunning" && stopping) setTimeout(() => stop.abort(), 1000);
  };
  const options = {app, state, onEvent, signal: stop.signal, max_steps: 2, after_result: "none"};
  for (const name in files) files[name] = new Uint8Array(files[name]);
  if (files) options.files = files;
  const run = await (await tabcall).run(question, options);
  return [run, result];
}"""
_FILES = "tabcall.then(t => Object.fromEntries(Object.entries(t.files).map(([n, b]) => [n, b && [...b]])))"


class Conversation:
    """Call it with code, to get what the model is told. `result` is the last call's whole `ToolResult`."""

    def __init__(self, tab):
        self._tab, self._state = tab, {}

    def __call__(self, code, seconds=60, files=None):
        self._run(code, seconds, files, stopping=False)
        return self.result["content"]

    def stop(self, code):
        """Press Stop while the code runs, and return the run's result."""
        return self._run(code, 600, None, stopping=True)

    def files(self):
        return self._tab.evaluate(_FILES)

    def _run(self, code, seconds, files, *, stopping):
        state = self._state | {"code": code, "seconds": seconds}
        run, self.result = self._tab.evaluate(_RUN, [QUESTION, _APP, state, files, stopping])
        self._state = run["state"]
        return run

/** tabcall, as a site's visitor runs it. */

import { load } from "../tabcall.js";

// No public method empties the cache, but an app file runs in the interpreter that holds it.
const FORGET = `
import gc
from tabcall import App
from tabcall.decode.cache import Cache

for each in gc.get_objects():
    if type(each) is Cache:
        each._held.clear()
app = App()
`;

export async function open({ threads, device }) {
  const tabcall = await load({ threads, device });
  return {
    threads: tabcall.threads,
    forget: () => tabcall.define({ file_name: "forget.py", source: `${FORGET}# ${Math.random()}` }),

    async run(functions, result, options) {
      const tools = functions.map((each) => ({ ...each, run: () => result }));
      const stop = new AbortController();
      const events = [];
      const began = performance.now();
      const onEvent = (event) => {
        events.push([(performance.now() - began) / 1000, event]);
        // Only the grammar keeps this model from going on to a second call.
        if (event.kind === "ToolCall" && options.grammar === false) stop.abort();
      };
      await tabcall.run(null, { ...options, app: null, tools, onEvent, signal: stop.signal });
      if (tabcall.device !== device) throw new Error(tabcall.notices.at(-1).message);
      return events.filter(([, { kind }]) => kind !== "Checkpoint");
    },
  };
}

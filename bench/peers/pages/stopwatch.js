/** A peer's clock. It stops at the token that closes the first call's brace. */

function hasCall(text) {
  const call = text.split("<tool_call>")[1] ?? "";
  let depth = 0;
  for (const [mark] of call.matchAll(/"(?:\\.|[^"\\])*"?|[{}]/gs)) {
    if (mark === "{") depth += 1;
    if (mark === "}" && --depth === 0) return true;
  }
  return call.includes("</tool_call>");
}

export class Stopwatch {
  #began = performance.now();
  /** Fields of Python's `Timing`. */
  reading = {};
  stopped = false;

  /** Notes all that has been written so far. */
  lap(text, tokens) {
    if (this.stopped) return;
    const seconds = (performance.now() - this.#began) / 1000;
    const first_token = this.reading.first_token ?? seconds;
    this.reading = { seconds, first_token, text, written_tokens: tokens, passes: tokens };
    this.stopped = hasCall(text);
  }
}

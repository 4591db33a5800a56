/** What the three parties say to each other: the page, the core's Python worker and a sandbox. */

/** From the core's worker to the page. `open` brings the sandbox's port and one for start-up errors. */
export type ToPage = { kind: "open"; id: number; script: string } | { kind: "close"; id: number };

/** From the core's worker to a sandbox, one at a time. A sandbox can fetch nothing, so all is sent. */
export type ToSandbox =
  | { kind: "boot"; lock: string; files: Record<string, ArrayBuffer> }
  | { kind: "install"; archive: ArrayBuffer }
  | { kind: "ask"; request: string };

/** What an honest sandbox answers. The model's code can send anything in its place. */
export type FromSandbox = { kind: "done"; reply: string } | { kind: "failed"; reason: string };

export const PYODIDE_FILES = [
  "pyodide.mjs",
  "pyodide.asm.mjs",
  "pyodide.asm.wasm",
  "python_stdlib.zip",
] as const;

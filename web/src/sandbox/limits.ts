/**
 * Turns a runaway allocation into a Python error, before a phone would kill the tab.
 * These guard against mistakes. What keeps the code in is the frame.
 */

import type { PyodideAPI } from "pyodide";

const MAX_MEMORY = 2 ** 30;
const MAX_FILE_GROWTH = 2 ** 28;
const WASM_PAGE = 2 ** 16;
const ENOSPC = 51;

type Resize = (node: { usedBytes: number }, size: number) => void;
/** The parts of Emscripten's file system that Pyodide's types leave out. */
type FileSystem = {
  ErrnoError: new (errno: number) => Error;
  filesystems: { MEMFS: Record<"expandFileStorage" | "resizeFileStorage", Resize> };
};

/** Pyodide would grow to 4 GiB. Past the limit Python sees a `MemoryError`. */
export function limitMemory(): void {
  const grow = WebAssembly.Memory.prototype.grow;
  WebAssembly.Memory.prototype.grow = function (this: WebAssembly.Memory, pages: number) {
    if (this.buffer.byteLength + pages * WASM_PAGE > MAX_MEMORY) throw new RangeError("Out of memory");
    return grow.call(this, pages);
  };
}

/** Files are held outside that memory. Returns a function that renews their allowance. */
export function limitFiles(pyodide: PyodideAPI): () => void {
  const { ErrnoError, filesystems } = pyodide.FS as unknown as FileSystem;
  let room = MAX_FILE_GROWTH;
  for (const name of ["expandFileStorage", "resizeFileStorage"] as const) {
    const resize = filesystems.MEMFS[name];
    filesystems.MEMFS[name] = (node, size) => {
      if (size - node.usedBytes > room) throw new ErrnoError(ENOSPC);
      room -= Math.max(0, size - node.usedBytes);
      resize(node, size);
    };
  }
  return () => {
    room = MAX_FILE_GROWTH;
  };
}

/** Runs inside a sandboxed frame: a Pyodide that is handed all its files, and the model's code. */

import type { loadPyodide, PyodideAPI } from "pyodide";
import { limitFiles, limitMemory } from "./limits";
import type { FromSandbox, ToSandbox } from "./messages";

async function boot(lock: string, files: Record<string, ArrayBuffer>): Promise<PyodideAPI> {
  const importFile = (name: string) =>
    import(URL.createObjectURL(new Blob([files[name] ?? ""], { type: "text/javascript" })));
  const loader: { loadPyodide: typeof loadPyodide } = await importFile("pyodide.mjs");
  const realFetch = fetch;
  // Pyodide has no option that takes its binary and standard library as bytes.
  globalThis.fetch = async (address) =>
    new Response(files[String(address).replace("memory:/", "")], {
      headers: { "Content-Type": "application/wasm" },
    });
  try {
    return await loader.loadPyodide({
      indexURL: "memory:/",
      createPyodideModule: (await importFile("pyodide.asm.mjs")).default,
      lockFileContents: lock,
      stdin: () => null,
    });
  } finally {
    globalThis.fetch = realFetch;
  }
}

let pyodide: PyodideAPI;
let renewFileAllowance = () => {};

async function answer(message: ToSandbox): Promise<string> {
  renewFileAllowance();
  switch (message.kind) {
    case "boot":
      limitMemory();
      pyodide = await boot(message.lock, message.files);
      renewFileAllowance = limitFiles(pyodide);
      return "";
    case "install":
      pyodide.unpackArchive(message.archive, "zip", {
        extractDir: pyodide.pyimport("site").getsitepackages()[0],
      });
      pyodide.pyimport("importlib").invalidate_caches();
      return "";
    case "ask":
      return pyodide.pyimport("tabcall_sandbox.guest").answer(message.request);
  }
}

self.onmessage = ({ ports: [port] }) => {
  if (!port) return;
  const send = (message: FromSandbox) => port.postMessage(message);
  port.onmessage = ({ data }: MessageEvent<ToSandbox>) =>
    answer(data).then(
      (reply) => send({ kind: "done", reply }),
      (error) => send({ kind: "failed", reason: String(error?.message ?? error) }),
    );
};

/** Python's memory once it has imported the core. A first visit makes it, and every start restores it. */

import { type Bytes, digestOf } from "../download";
import type { Setup } from "../protocol";
import { openStore } from "../store";
import type { Boot } from "./boot";

const IMPORTS = "import tabcall_worker.session, tabcall.tools.validation";

/** Of the memory itself, and of all that it depends on: the code, and what Python asks the browser once. */
async function sealOf({ layout }: Setup, memory: Bytes): Promise<string> {
  const { folder, core } = layout.python;
  const browser = [navigator.userAgent, navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone];
  const parts = [await digestOf(memory), layout.scripts.folder, folder, core, browser];
  return digestOf(new TextEncoder().encode(JSON.stringify(parts)));
}

/** This interpreter sees JavaScript through proxies, so it serves for nothing else. */
async function make(boot: Boot): Promise<Bytes> {
  const pyodide = await boot({ _makeSnapshot: true });
  pyodide.runPython(IMPORTS);
  return pyodide.makeMemorySnapshot() as Bytes;
}

export async function snapshotFor(setup: Setup, boot: Boot): Promise<Bytes> {
  const [store, key] = [await openStore(setup.root), `${setup.root}python.snapshot`];
  try {
    const stored = await store?.match(key);
    const memory = stored && new Uint8Array(await stored.arrayBuffer());
    if (memory && stored.headers.get("Seal") === (await sealOf(setup, memory))) return memory;
  } catch {
    // The browser evicted it while we read.
  }
  const memory = await make(boot);
  // Without room for it, the next start is only slower.
  await store
    ?.put(key, new Response(memory, { headers: { Seal: await sealOf(setup, memory) } }))
    .catch(() => {});
  return memory;
}

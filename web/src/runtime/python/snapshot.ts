/** What a first visit works out and later ones read: the core's files, Python's memory, and token tables. */

import { unzipSync, zipSync } from "fflate";
import { type Bytes, read, write } from "../checked";
import type { BytesOf } from "../download";
import type { Setup } from "../protocol";
import { openStore, SNAPSHOT } from "../store";
import type { Boot } from "./boot";
import { prepareTokenizer } from "./tokenizer";

const PREPARE = `
import tabcall_worker.session
from tabcall_worker.bridge import PageModel

def prepare(*described):
    global model
    model = PageModel(*described)

prepare
`;

/** What Python learns of the browser as it boots, and never asks again. */
function surroundings(): unknown[] {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return [navigator.userAgent, navigator.language, timeZone, "Suspending" in WebAssembly];
}

/** The store has one of each `name`, which is made anew when anything but the apps' own files has changed. */
async function remembered({ root, layout }: Setup, name: string, make: () => Promise<Bytes>): Promise<Bytes> {
  const { scripts, python, bundle } = layout;
  const origin = JSON.stringify([scripts.folder, python.folder, python.lock, bundle, surroundings()]);
  const store = await openStore(root);
  const [stored, isSound] = await read(store, root + name, origin);
  if (stored && isSound) return stored;
  const made = await make();
  await write(store, root + name, origin, made); // Without room for it, the next start is only slower.
  return made;
}

/** The files of the core's wheels, by their paths in them. */
export async function coreFiles(setup: Setup, bytesOf: BytesOf): Promise<Record<string, Bytes>> {
  const inflated = await remembered(setup, SNAPSHOT.files, async () => {
    const files = setup.layout.python.core.map((wheel) => unzipSync(bytesOf(wheel)));
    return zipSync(Object.assign({}, ...files), { level: 0 }) as Bytes;
  });
  return unzipSync(inflated, { filter: ({ name }) => !name.endsWith("/") }) as Record<string, Bytes>;
}

/** With the core imported, and its `PageModel` in the global `model`. */
export function coreMemory(setup: Setup, bytesOf: BytesOf, boot: Boot): Promise<Bytes> {
  return remembered(setup, SNAPSHOT.memory, async () => {
    // An interpreter that can make a snapshot has a proxy for `js`, so it serves for nothing else.
    const pyodide = await boot({ _makeSnapshot: true });
    const { card, format, tokenizer } = setup.layout.bundle;
    const { vocab } = JSON.parse(new TextDecoder().decode(bytesOf(tokenizer))).model;
    pyodide.runPython(PREPARE)(JSON.stringify(card), format ?? undefined, JSON.stringify(vocab));
    // jsonschema looks for optional packages as it is imported, so it waits for any that the apps bring.
    if (!setup.layout.python.wheels.length) pyodide.runPython("import tabcall.tools.validation");
    return pyodide.makeMemorySnapshot() as Bytes;
  });
}

/** What `loadTokenizer` takes. */
export async function preparedTokenizer(setup: Setup, bytesOf: BytesOf): Promise<string> {
  const prepared = await remembered(setup, SNAPSHOT.tokenizer, async () => {
    const json = new TextDecoder().decode(bytesOf(setup.layout.bundle.tokenizer));
    return new TextEncoder().encode(prepareTokenizer(json));
  });
  return new TextDecoder().decode(prepared);
}

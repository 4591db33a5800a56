/** Starts Pyodide from bytes that are already here, with the core's packages in place. */

import { loadPyodide, type PyodideAPI, type PyodideConfig } from "pyodide";
import type { Bytes } from "../checked";
import { type BytesOf, moduleAddress } from "../download";
import { nameOf } from "../layout";
import type { Setup } from "../protocol";

export type Boot = (options: PyodideConfig) => Promise<PyodideAPI>;

/**
 * Pyodide 314 takes its binaries and its library only by address, and if a binary cannot be instantiated
 * it only logs that and waits for ever. So, while it boots, both functions that it uses are ours.
 */
async function loadFrom(files: Map<string, Bytes>, options: PyodideConfig): Promise<PyodideAPI> {
  const [realFetch, realInstantiate] = [fetch, WebAssembly.instantiateStreaming];
  const headers = { "Content-Type": "application/wasm" };
  try {
    return await new Promise((resolve, reject) => {
      self.fetch = async (address) => new Response(files.get(`${address}`), { headers });
      WebAssembly.instantiateStreaming = (...args) => {
        const instance = realInstantiate(...args);
        instance.catch(reject);
        return instance;
      };
      loadPyodide(options).then(resolve, reject);
    });
  } finally {
    [self.fetch, WebAssembly.instantiateStreaming] = [realFetch, realInstantiate];
  }
}

function writeFiles({ FS, PATH }: PyodideAPI, files: [string, Bytes][]): void {
  for (const folder of new Set<string>(files.map(([path]) => PATH.dirname(path)))) FS.mkdirTree(folder);
  for (const [path, bytes] of files) FS.writeFile(path, bytes, { canOwn: true });
}

/** `core` holds the files of the core's wheels, by their paths in them. */
export async function prepareBoot(
  { root, layout }: Setup,
  bytesOf: BytesOf,
  core: Record<string, Bytes>,
): Promise<Boot> {
  const { folder, lock, script, wasm, library, packages } = layout.python;
  const indexURL = root + folder;
  const { default: createModule } = await import(moduleAddress(bytesOf(script)));
  const installed = Object.entries(core).map(([name, bytes]): [string, Bytes] => [
    `${packages}/${name}`,
    bytes,
  ]);
  // Linked before Python starts, they are at the same addresses each time, as a snapshot needs.
  const dynamicLibraries = installed.map(([path]) => path).filter((path) => path.endsWith(".so"));
  const files = new Map([
    ...[wasm, library].map((asset) => [indexURL + nameOf(asset), bytesOf(asset)] as const),
    ...installed.map(([path, bytes]) => [indexURL + path, bytes] as const),
  ]);
  return async (options) => {
    const pyodide = await loadFrom(files, {
      indexURL,
      packageBaseUrl: indexURL,
      lockFileContents: JSON.stringify(lock),
      async createPyodideModule(settings) {
        const module = await createModule(Object.assign(settings, { dynamicLibraries }));
        // Pyodide asks for a snapshot's size by this setting, which its own build ignores.
        const size = settings.INITIAL_MEMORY ?? 0;
        if (size > module.HEAP8.length && !module.growMemory(size)) throw new RangeError("Out of memory");
        return module;
      },
      ...options,
    });
    // Not in `fsInit`: Pyodide would list them in an object that must be empty for a snapshot.
    writeFiles(pyodide, installed);
    return pyodide;
  };
}

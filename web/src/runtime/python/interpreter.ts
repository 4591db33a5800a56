import { loadPyodide, type PyodideAPI, type PyodideConfig } from "pyodide";
import { type Bytes, moduleAddress } from "../download";
import { type Asset, nameOf } from "../layout";
import type { Setup } from "../protocol";

const SITE_PACKAGES = "import site; site.getsitepackages()[0]";
const INSTALL = `
import shutil
from pathlib import Path
import micropip
await micropip.install([f"emfs:{wheel}" for wheel in Path("/wheels").iterdir()], deps=False)
shutil.rmtree("/wheels")
`;

/**
 * Pyodide 314 takes its binary and its library only by address, and if the binary cannot be instantiated
 * it only logs that and waits for ever. So, while it boots, both functions that it uses are ours.
 */
async function boot(files: Map<string, Bytes>, options: PyodideConfig): Promise<PyodideAPI> {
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

/** Pyodide with the site's wheels installed, and each app's companions under `/apps`. */
export async function startInterpreter(setup: Setup, bytesOf: (asset: Asset) => Bytes): Promise<PyodideAPI> {
  const { folder, lock, script, wasm, library, micropip, wheels, companions } = setup.layout.python;
  const indexURL = setup.root + folder;
  const { default: createPyodideModule } = await import(moduleAddress(bytesOf(script)));
  const files = new Map([wasm, library].map((asset) => [indexURL + nameOf(asset), bytesOf(asset)]));
  const lockFileContents = JSON.stringify(lock);
  const pyodide = await boot(files, {
    indexURL,
    packageBaseUrl: indexURL,
    lockFileContents,
    createPyodideModule,
  });

  pyodide.unpackArchive(bytesOf(micropip), "wheel", { extractDir: pyodide.runPython(SITE_PACKAGES) });
  pyodide.FS.mkdir("/wheels");
  for (const wheel of wheels) pyodide.FS.writeFile(`/wheels/${nameOf(wheel)}`, bytesOf(wheel));
  await pyodide.runPythonAsync(INSTALL);
  for (const [fileName, archive] of Object.entries(companions)) {
    pyodide.unpackArchive(bytesOf(archive), "zip", { extractDir: `/apps/${fileName.replace(/\.py$/, "")}` });
  }
  return pyodide;
}

import { loadPyodide, type PyodideAPI } from "pyodide";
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

/** Pyodide 314 takes these only by address, and hangs if what it finds there is not right. */
async function answering<T>(files: Map<string, Bytes>, work: () => Promise<T>): Promise<T> {
  const realFetch = fetch;
  const headers = { "Content-Type": "application/wasm" };
  self.fetch = async (address) => new Response(files.get(`${address}`), { headers });
  try {
    return await work();
  } finally {
    self.fetch = realFetch;
  }
}

/** Pyodide with the site's wheels installed, and each app's companions under `/apps`. */
export async function startInterpreter(setup: Setup, bytesOf: (asset: Asset) => Bytes): Promise<PyodideAPI> {
  const { folder, lock, script, wasm, library, micropip, wheels, companions } = setup.layout.python;
  const indexURL = setup.root + folder;
  const { default: createPyodideModule } = await import(moduleAddress(bytesOf(script)));
  const files = new Map([wasm, library].map((asset) => [indexURL + nameOf(asset), bytesOf(asset)]));
  const lockFileContents = JSON.stringify(lock);
  const pyodide = await answering(files, () =>
    loadPyodide({ indexURL, packageBaseUrl: indexURL, lockFileContents, createPyodideModule }),
  );

  pyodide.unpackArchive(bytesOf(micropip), "wheel", { extractDir: pyodide.runPython(SITE_PACKAGES) });
  pyodide.FS.mkdir("/wheels");
  for (const wheel of wheels) pyodide.FS.writeFile(`/wheels/${nameOf(wheel)}`, bytesOf(wheel));
  await pyodide.runPythonAsync(INSTALL);
  for (const [fileName, archive] of Object.entries(companions)) {
    pyodide.unpackArchive(bytesOf(archive), "zip", { extractDir: `/apps/${fileName.replace(/\.py$/, "")}` });
  }
  return pyodide;
}

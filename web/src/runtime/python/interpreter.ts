import type { PyodideAPI } from "pyodide";
import type { BytesOf } from "../download";
import { nameOf } from "../layout";
import type { Setup } from "../protocol";
import { prepareBoot } from "./boot";
import { coreFiles, coreMemory } from "./snapshot";

const INSTALL = `
import shutil
from pathlib import Path
import micropip
await micropip.install([f"emfs:{wheel}" for wheel in Path("/wheels").iterdir()], deps=False)
shutil.rmtree("/wheels")
import tabcall.tools.validation
`;

/** Pyodide with the core imported, the apps' wheels installed, and each app's companions under `/apps`. */
export async function startInterpreter(setup: Setup, bytesOf: BytesOf): Promise<PyodideAPI> {
  const { lock, wheels, companions } = setup.layout.python;
  const boot = await prepareBoot(setup, bytesOf, await coreFiles(setup, bytesOf));
  const pyodide = await boot({ _loadSnapshot: await coreMemory(setup, bytesOf, boot) });
  if (wheels.length) {
    pyodide.FS.mkdir("/wheels");
    for (const wheel of wheels) pyodide.FS.writeFile(`/wheels/${nameOf(wheel)}`, bytesOf(wheel));
    await pyodide.runPythonAsync(INSTALL);
  }
  // Pyodide has not seen the core's packages arrive, and would install them again if a tool asked for them.
  for (const name of Object.keys(lock.packages ?? {})) pyodide.loadedPackages[name] ??= "default channel";
  for (const [fileName, archive] of Object.entries(companions)) {
    pyodide.unpackArchive(bytesOf(archive), "zip", { extractDir: `/apps/${fileName.replace(/\.py$/, "")}` });
  }
  return pyodide;
}

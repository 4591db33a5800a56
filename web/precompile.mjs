// Usage: node precompile.mjs ARCHIVE...
// Replaces the Python sources in each wheel or zip file with bytecode, so that no visitor's tab compiles
// them. `pyodide py-compile` does the same, but needs a native Python of Pyodide's own version.

import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
const precompile = pyodide.runPython(`
import py_compile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

def precompile(home):
    with ZipFile("/in.zip") as sources, ZipFile("/out.zip", "w") as target:
        for name in sources.namelist():
            data = sources.read(name)
            if name.endswith(".py"):
                Path("/module.py").write_bytes(data)
                mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
                py_compile.compile("/module.py", "/module.pyc", f"{home}/{name}", True, invalidation_mode=mode)
                name, data = f"{name}c", Path("/module.pyc").read_bytes()
            target.writestr(ZipInfo(name), data, ZIP_DEFLATED)

precompile
`);
const [library, packages] = pyodide.runPython(
  "import site, os; os.path.dirname(os.__file__), site.getsitepackages()[0]",
);

for (const archive of process.argv.slice(2)) {
  pyodide.FS.writeFile("/in.zip", readFileSync(archive));
  precompile(archive.endsWith(".whl") ? packages : library);
  writeFileSync(archive, pyodide.FS.readFile("/out.zip"));
}

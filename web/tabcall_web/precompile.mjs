// Usage: node precompile.mjs PYODIDE LOCK_FILE beside|instead ARCHIVE...
// Adds bytecode to each wheel or zip file, beside its sources or instead of them, so that no visitor's tab
// compiles them. `pyodide py-compile` does the same, but needs a native Python of Pyodide's own version.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [indexURL, lockFileURL, placement, ...archives] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(indexURL, "pyodide.mjs")));
const pyodide = await loadPyodide({ indexURL, lockFileURL });
const precompile = pyodide.runPython(`
import os, py_compile, site
from importlib.util import cache_from_source
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

def bytecode(source, path):
    Path("/module.py").write_bytes(source)
    mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
    done = py_compile.compile("/module.py", "/module.pyc", path, invalidation_mode=mode, quiet=2)
    return done and Path(done).read_bytes()

def precompile(is_wheel, beside):
    home = site.getsitepackages()[0] if is_wheel else os.path.dirname(os.__file__)
    with ZipFile("/in.zip") as sources, ZipFile("/out.zip", "w") as target:
        for name in sources.namelist():
            data = sources.read(name)
            # A file that does not compile, such as a template, stays as it is.
            compiled = name.endswith(".py") and bytecode(data, f"{home}/{name}")
            if compiled:
                target.writestr(ZipInfo(cache_from_source(name) if beside else f"{name}c"), compiled, ZIP_DEFLATED)
            if beside or not compiled:
                target.writestr(ZipInfo(name), data, ZIP_DEFLATED)

precompile
`);

for (const archive of archives) {
  pyodide.FS.writeFile("/in.zip", readFileSync(archive));
  precompile(archive.endsWith(".whl"), placement === "beside");
  writeFileSync(archive, pyodide.FS.readFile("/out.zip"));
}

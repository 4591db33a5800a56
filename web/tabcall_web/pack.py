"""`python -m tabcall_web.pack FOLDER` writes what tabcall's wheel carries as `kit.PACKED`."""

import shutil
import sys
from pathlib import Path

from tabcall.errors import TabcallError
from tabcall_web import kit
from tabcall_web.python import own_code, page_wheels


def pack(folder: Path) -> None:
    parts = {
        "scripts": kit.scripts(),
        "pyodide": kit.pyodide(),
        "licences": kit.licences(),
        "own": own_code(),
    }
    for name, source in parts.items():
        shutil.copytree(source, folder / name)
    dependencies = [wheel.path for wheel in page_wheels()]
    for name, files in {
        "engine": [*kit.engine(), *kit.gpu_engine()],
        "lessons": kit.lessons(),
        "dependencies": dependencies,
    }.items():
        (folder / name).mkdir()
        for file in files:
            shutil.copyfile(file, folder / name / file.name)


if __name__ == "__main__":
    try:
        pack(Path(sys.argv[1]))
    except TabcallError as error:
        sys.exit(f"Error: {error}")

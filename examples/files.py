"""An **agent** is this same loop, left to run: the model calls, reads the result, and calls again until it
has nothing more to do. These tools change real files, and the tree shows each change as it happens.

A model's arguments deserve no more trust than a stranger's. Every path is checked to lie inside one folder,
`playground`, and no file is ever overwritten. Ask for `../secret.txt` to watch the check at work.
"""

from pathlib import Path

from tabcall import App, ModelRetry


def _confined(path: str) -> Path:
    root = Path("playground").resolve()
    root.mkdir(exist_ok=True)
    target = (root / path).resolve()  # Resolving first sees through ".." and symbolic links.
    if not target.is_relative_to(root):
        raise ModelRetry(f"{path} is outside your folder. Use a relative path without '..'.")
    return target


def create_directory(path: str) -> str:
    """Create a folder."""
    _confined(path).mkdir(parents=True, exist_ok=True)
    return f"Created the folder {path}."


def create_file(path: str, content: str) -> str:
    """Write a new text file."""
    file = _confined(path)
    if file.exists():
        raise ModelRetry(f"{path} already exists. Choose another name.")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content, encoding="utf-8")
    return f"Created the file {path}."


def list_files() -> list[str]:
    """List all files and folders."""
    root = _confined(".")
    return sorted(entry.relative_to(root).as_posix() for entry in root.rglob("*"))


app = App(
    tools=[create_directory, create_file, list_files],
    title="An agent with files",
    examples=[
        "Create a folder called 'pancakes-rule'.",
        "Write a file called 'pancakes-rule/list.txt' that says 'flour, eggs, milk'.",
        "List all the files.",
        "Write 'hello' to the file '../secret.txt'.",
    ],
)

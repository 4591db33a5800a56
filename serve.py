"""Set up a fresh checkout and open the page. It takes the arguments of `tabcall serve`."""

import os
import subprocess
import sys

from scripts.environment import PYTHON, prepare

if __name__ == "__main__":
    try:
        prepare(tests=False)
        command = [str(PYTHON), "-m", "tabcall_native.cli", "serve", *sys.argv[1:]]
        if os.name == "nt":  # There, exec starts a new process and lets the shell go on.
            sys.exit(subprocess.call(command))
        os.execv(PYTHON, command)
    except KeyboardInterrupt:
        sys.exit(130)

"""Set up and start VOI Studio from a checkout, with nothing installed but Python 3.11 or later.

python3 run.py [ARGUMENTS]         the dashboard, or whatever `voi ARGUMENTS` does
python3 run.py test [ARGUMENTS]    the tests, with pytest's arguments

The first run installs the dependencies into `.venv`, beside this file. Later runs need no network.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(extras: str) -> None:
    """Install the project, unless that has been done for this folder and this list of dependencies."""
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{extras}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing VOI Studio into {VENV}. This takes a minute or two, once.", file=sys.stderr)
    install = [
        str(PYTHON),
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--editable",
        f".{extras}",
    ]
    compile_all = [str(PYTHON), "-m", "compileall", "-q", "voi_core", "voi_ui"]
    for step in ([sys.executable, "-m", "venv", str(VENV)], install, compile_all):
        if subprocess.call(step, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The set-up failed; the lines above say why.")
    for done in (stamp, VENV / "installed"):
        done.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"VOI Studio needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    set_up("[dev]" if testing else "")
    if testing:
        os.chdir(ROOT)
    command = [str(PYTHON), "-m", *(["pytest", *arguments[1:]] if testing else ["voi_ui", *arguments])]
    if os.name == "nt":
        return subprocess.call(command)
    os.execv(PYTHON, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Run the repros of opfuzz reports with no opfuzz: check_repros.py OUT_DIR...

Prints `reproduced ID`, `fixed ID` or `broken ID: why` for each finding, and exits 0 only if all
reproduce. PyTorch is imported once, and each repro.py runs in a fork of that process. A repro.cpp
is compiled as its second line says, by $CXX or c++, and its program is kept beside it.
"""

import json
import os
import resource
import runpy
import shlex
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

# Far above the alarm that a hang's repro sets for itself.
CPU_SECONDS = 120


def run_in_child(repro: Path, log: int) -> NoReturn:
    os.dup2(log, sys.stdout.fileno())
    os.dup2(log, sys.stderr.fileno())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if repro.suffix != ".py":
        os.execv(repro, [str(repro)])
    status = 0
    try:
        runpy.run_path(str(repro), run_name="__main__")
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def run(repro: Path) -> tuple[int, list[str]]:
    """The exit status, negative for a signal, and the lines printed."""
    with tempfile.TemporaryFile() as log:
        sys.stdout.flush()
        child = os.fork()
        if child == 0:
            run_in_child(repro, log.fileno())
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(0)
        return status, log.read().decode(errors="replace").splitlines()


def warm_up(repro: Path) -> None:
    import torch  # noqa: PLC0415

    # Autograd imports this on its first use, which would take a second in each fork.
    if repro.is_file() and "torch.autograd" in repro.read_text(errors="replace"):
        import torch.fx.experimental.symbolic_shapes  # noqa: F401, PLC0415


def compiled(repro: Path) -> Path:
    program = repro.with_suffix(".out")
    if not program.exists() or program.stat().st_mtime < repro.stat().st_mtime:
        command = repro.read_text(errors="replace").splitlines()[1].partition(" && ")[0]
        compiler = shlex.split(os.environ.get("CXX", "c++"))
        words = [*compiler, *shlex.split(command)[2:], "-o", program.name]
        subprocess.run(words, cwd=repro.parent, capture_output=True, text=True, check=True)
    return program


def judge(finding: dict[str, str], folder: Path) -> str:
    repro = folder / finding["repro"]
    try:
        if repro.suffix == ".py":
            warm_up(repro)
        else:
            repro = compiled(repro)
    except (OSError, subprocess.CalledProcessError) as error:
        output = getattr(error, "stderr", None) or str(error)
        errors = [line for line in output.splitlines() if "error" in line] or [output.strip()]
        return f"broken {finding['id']}: it does not compile: {errors[0][:200]}"
    status, lines = run(repro)
    crashed = status < 0 and -status not in (signal.SIGXCPU, signal.SIGKILL)
    if finding["kind"] == "hang":
        reproduced = status == -signal.SIGALRM
    elif finding["kind"] == "crash":
        reproduced = crashed
    else:
        # A stray access that opfuzz's guards absorb can be fatal without them.
        reproduced = crashed or (status == 1 and any(line.startswith("FAULT:") for line in lines))
    if reproduced:
        return f"reproduced {finding['id']}"
    if status == 0:
        return f"fixed {finding['id']}"
    return f"broken {finding['id']}: status {status} {lines[-1][:200] if lines else ''}"


def main(folders: list[str]) -> int:
    if not folders:
        print(__doc__, file=sys.stderr)
        return 2
    all_reproduce = True
    for folder in map(Path, folders):
        try:
            report = json.loads((folder / "report.json").read_text())
        except (OSError, ValueError) as error:
            print(f"check_repros.py: cannot read the report in {folder}: {error}", file=sys.stderr)
            return 2
        for finding in report["findings"] + report.get("duplicates", []) + report.get("advice", []):
            verdict = judge(finding, folder)
            print(verdict)
            all_reproduce &= verdict.startswith("reproduced")
    return 0 if all_reproduce else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

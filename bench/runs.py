"""Runs opfuzz for a benchmark."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Report = dict[str, Any]


def run_opfuzz(build: Path, *arguments: object) -> Report:
    """The report of `opfuzz run ARGUMENTS`."""
    with tempfile.TemporaryDirectory() as out:
        command = [str(build / "opfuzz"), "run", *map(str, arguments), "--out", out]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        path = Path(out) / "report.json"
        if not path.exists():
            sys.exit(f"opfuzz failed:\n{run.stderr}")
        report: Report = json.loads(path.read_text())
    if report["errors"]:
        sys.exit("opfuzz failed:\n" + "\n".join(report["errors"]))
    return report

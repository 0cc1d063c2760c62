"""Runs the opfuzz binary and its repros, and reads what they leave."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPFUZZ_BUILD", ROOT / "build" / "conda"))
BINARY = BUILD / "opfuzz"
FAULTY = BUILD / "libplanted.so"
TWIN = BUILD / "libplanted_twin.so"
ENGINE = BUILD / "libengine.so"
ENGINE_TWIN = BUILD / "libengine_twin.so"
PYTHON_LIBRARY = BUILD / "libopfuzz_python.so"
PLANTED_PYTHON = ROOT / "tests" / "planted" / "python"
NUMERIC = BUILD / "libnumeric.so"
NUMERIC_TWIN = BUILD / "libnumeric_twin.so"
NUMERIC_RULES = [
    word
    for path in sorted((ROOT / "tests" / "planted" / "numeric").glob("*.toml"))
    for word in ("--rules", path)
]

# Only there to end a test that would otherwise never end.
PATIENCE_SECONDS = 600


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    out: Path

    @cached_property
    def report(self):
        path = self.out / "report.json"
        assert path.exists(), f"no report; status {self.status}: {self.stderr}"
        return json.loads(path.read_text())

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def ids(self):
        return sorted(finding["id"] for finding in self.findings)

    @property
    def rows(self):
        return {row["name"]: row for row in self.report["operators"]}

    @property
    def counts(self):
        """The rows without their measurements, which no seed fixes."""
        measured = dict.fromkeys(
            ["cpu_seconds", "cpu_seconds_on", "seconds_to_finding", "peak_mib"]
        )
        return {name: row | measured for name, row in self.rows.items()}

    def acceptance(self, operator):
        return self.rows[operator]["accepted"] / self.rows[operator]["tried"]

    def findings_of(self, operator):
        return [finding for finding in self.findings if finding["operator"] == operator]

    def read(self, finding, part):
        return (self.out / finding[part]).read_text()


def execute(*command, cwd=None):
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=PATIENCE_SECONDS,
        check=False,
    )


def run_in(folder, *arguments):
    """Runs opfuzz in `folder`, so that the report goes to the default place below that."""
    done = execute(BINARY, *arguments, cwd=folder)
    out = "opfuzz-replay" if arguments[:1] in [("replay",), ("shrink",)] else "opfuzz-out"
    return Outcome(done.returncode, done.stdout, done.stderr, folder / out)


def check_repros(*outcomes):
    """What each finding's repro does in plain Python: "reproduced", "fixed", or why it broke."""
    script = ROOT / "scripts" / "check_repros.py"
    done = execute(sys.executable, script, *(outcome.out for outcome in outcomes))
    assert done.returncode in (0, 1), done.stderr
    verdicts = {}
    for line in done.stdout.splitlines():
        verdict, name, *why = line.split(" ", 2)
        verdicts[name.rstrip(":")] = " ".join([verdict, *why])
    return verdicts


def contents(folder):
    """The bytes of each file below `folder`, by its path from there."""
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder): path.read_bytes() for path in files}


def slow(*values):
    """Parameters that only the full suite takes."""
    return pytest.param(*values, marks=pytest.mark.slow)


def seeded(cases, seed=1):
    return "--seed", seed, "--cases", cases


def planted(cases=500, seed=1):
    return "--load", FAULTY, *seeded(cases, seed)


def case_text(operator, device="cpu", **arguments):
    lines = ["format = 1", f'operator = "{operator}"', f'device = "{device}"', "[arguments]"]
    lines += [f"{name} = {value}" for name, value in arguments.items()]
    return "\n".join(lines) + "\n"


def vector(*values):
    return f'{{ dtype = "float32", shape = [{len(values)}], values = {list(values)} }}'


def parse_listing(text):
    """The lines that `opfuzz list` prints under each operator, by the operator's name."""
    listing = {}
    for line in text.splitlines():
        if not line.startswith(" "):
            lines = listing[line] = []
        else:
            lines.append(line.strip())
    return listing


def cmake_setting(name):
    """A value from the cache of the build under test."""
    for line in (BUILD / "CMakeCache.txt").read_text().splitlines():
        if line.startswith(f"{name}:"):
            return line.partition("=")[2]
    raise KeyError(name)

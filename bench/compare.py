"""Run opfuzz, OpInfo, opcheck with gradcheck, and Hypothesis on the same planted faults.

A fault is found if its operator fails, and its fault-free twin does not. See docs/comparison.md.
"""

import argparse
import ast
import json
import os
import resource
import subprocess
import sys
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

from runs import run_opfuzz

BENCH = Path(__file__).resolve().parent
RIVALS = BENCH / "rivals"
PLANTED = BENCH.parent / "tests" / "planted"
MODULES = [
    PLANTED / "python" / f"{name}.py"
    for name in ("registered", "derivatives", "functions", "likes")
]
NATIVE = "planted", "reference", "precision", "lanes"
NATIVE_RULES = [RIVALS / "opfuzz.toml", PLANTED / "numeric" / "reference.toml"]
PYTHON_RULES = PLANTED / "python" / "functions.toml"

# The files that describe the operators and their inputs, and those that hold the checks.
RIVAL_FILES = {
    "opinfo": ("contracts examples opinfo_entries", "shared_checks with_opinfo"),
    "opcheck": ("contracts examples", "shared_checks with_opcheck"),
    "hypothesis": ("contracts strategies", "shared_checks with_hypothesis"),
}
TOOLS = ["opfuzz", *RIVAL_FILES]

# What each operator failed with, if it failed.
Failures = dict[str, str | None]


def code_lines(path: Path) -> int:
    """Lines that are not blank, a comment, a docstring or an import."""
    text = path.read_text()
    skipped: set[int] = set()
    for node in ast.walk(ast.parse(text if path.suffix == ".py" else "")):
        if isinstance(node, ast.Import | ast.ImportFrom) or (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        ):
            skipped.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
    lines = enumerate(map(str.strip, text.splitlines()), 1)
    return sum(n not in skipped and line[:1] not in ("", "#") for n, line in lines)


def lines_of(tool: str) -> list[int]:
    if tool == "opfuzz":
        return [sum(map(code_lines, [*NATIVE_RULES, PYTHON_RULES])), 0]
    return [
        sum(code_lines(RIVALS / f"{name}.py") for name in names.split())
        for names in RIVAL_FILES[tool]
    ]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def repeated(option: str, values: list[Path]) -> list[str]:
    return [word for value in values for word in (option, str(value))]


def run_rival(
    options: argparse.Namespace, tool: str, loads: list[str], names: list[str]
) -> Failures:
    folders = os.pathsep.join(map(str, (BENCH, PLANTED / "python", options.build)))
    # Threads that spin while they wait would add to the rival's CPU time.
    environment = os.environ | {"PYTHONPATH": folders, "OMP_WAIT_POLICY": "passive"}
    command = [sys.executable, "-m", "rivals", f"with_{tool}", str(options.seed), *names, *loads]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(f"{tool} failed:\n{run.stderr}")
    failures: Failures = json.loads(run.stdout)
    return failures


def run_fuzzer(options: argparse.Namespace, loads: list[str], names: list[str]) -> Failures:
    """Advice fails no run, so it is no fault found."""
    native = [name for name in names if name.partition("::")[0] in NATIVE]
    hosted = [name for name in names if name not in native]
    imports = repeated("--import", [*MODULES, options.build / "bound.so"])
    failures: Failures = dict.fromkeys(names)
    for selected, cases, more in (
        (native, options.cases, [*loads, *repeated("--rules", NATIVE_RULES)]),
        (hosted, options.python_cases, [*imports, "--rules", str(PYTHON_RULES)]),
    ):
        if selected:
            budget = "--cases", cases, "--seed", options.seed, "--jobs", 1, "--timeout", "1s"
            report = run_opfuzz(options.build, *selected, *more, *budget, "--no-known")
            for finding in report["findings"]:
                failures[finding["operator"]] = f"{finding['property']}: {finding['title']}"
    return failures


def run(
    options: argparse.Namespace, tool: str, names: list[str], twin: bool
) -> tuple[Failures, float]:
    os.environ["PLANTED"] = "no" if twin else "yes"
    suffix = "_twin" if twin else ""
    loads = repeated(
        "--load", [options.build / f"lib{n}{suffix}.so" for n in ("planted", "numeric")]
    )
    start = cpu_seconds()
    if tool == "opfuzz":
        failures = run_fuzzer(options, loads, names)
    else:
        failures = run_rival(options, tool, loads, names)
    return failures, cpu_seconds() - start


def operator_names() -> list[str]:
    """Read from the source, since importing the contracts needs the operators loaded."""
    nodes = ast.walk(ast.parse((RIVALS / "contracts.py").read_text()))
    words = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return sorted(word for word in words if isinstance(word, str) and fnmatch(word, "?*::?*"))


def print_found(title: str, found: set[str], names: list[str]) -> None:
    totals, hits = (Counter(name.partition("::")[0] for name in some) for some in (names, found))
    print(f"{title}: {len(found)} of {len(names)} faults")
    print("  " + ", ".join(f"{space} {hits[space]}/{total}" for space, total in totals.items()))
    print("  missed:", *(name for name in names if name not in found), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench compare", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--tool", action="append", choices=TOOLS, help="default: all")
    parser.add_argument("--operators", default="*", help="a pattern, such as 'lanes::*'")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=2000, help="opfuzz's, for a C++ operator")
    parser.add_argument("--python-cases", type=int, default=200, help="and for a Python one")
    parser.add_argument("--verbose", action="store_true", help="shows how each fault failed")
    options = parser.parse_args()
    names = [name for name in operator_names() if fnmatch(name, options.operators)]
    if not names:
        parser.error(f"no operator matches {options.operators}")

    found: dict[str, set[str]] = {}
    for tool in options.tool or TOOLS:
        alarms, twin_seconds = run(options, tool, names, twin=True)
        failures, seconds = run(options, tool, names, twin=False)
        found[tool] = {name for name in names if failures[name] and not alarms[name]}
        print_found(tool, found[tool], names)
        print(f"  false alarms: {sum(map(bool, alarms.values()))}")
        print("  lines: {} of operators and inputs, {} of checks".format(*lines_of(tool)))
        print(f"  CPU-seconds: {twin_seconds:.0f} on the twins, {seconds:.0f} on the faults")
        for name, message in alarms.items():
            if message:
                print(f"  false alarm: {name}: {message}")
        for name in sorted(found[tool]) if options.verbose else ():
            print(f"  {name}: {failures[name]}")
    if found.keys() >= RIVAL_FILES.keys():
        print_found("the rivals together", set().union(*map(found.__getitem__, RIVAL_FILES)), names)


if __name__ == "__main__":
    main()

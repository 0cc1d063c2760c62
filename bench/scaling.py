"""How opfuzz scales with the cores that it has, and with the size of the tensors."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from runs import run_opfuzz
from variants import OPERATORS

# The middle one is the most elements that a run generates by default.
SIZES = [10_000, 100_000, 1_000_000]
COLUMNS = 100
PATTERN = "[0.5, -1.25, 2.0, 0.75, -0.125, 1.5, 3.0]"
# The arguments beside `self`. {tensor} is a second one of the same shape.
CALLS = {
    "add.Tensor": "other = {tensor}",
    "gelu": "",
    "sum.dim_IntList": "dim = [1]",
    "softmax.int": "dim = 1",
    "cumsum": "dim = 1",
    "sort": "",
}


def measure_cores(build: Path, cases: int) -> None:
    """On the same cases: in a fixed time, what every run pays once would flatter two cores."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("this needs two cores")
    runs = {
        "ten operators": [*OPERATORS, "--cases", 20 * cases, "--max-elements", 1000],
        "ATen, variants": ["--property", "variants", "--cases", cases, "--max-elements", 64],
    }
    print(f"{'Cases per second':<20}{'one core':>10}{'two':>10}{'ratio':>8}")
    for label, options in runs.items():
        rates = []
        for jobs in 1, 2:
            os.sched_setaffinity(0, cores[:jobs])
            report = run_opfuzz(build, *options, "--seed", 1, "--jobs", jobs, "--timeout", "0.3s")
            rates.append(sum(row["tried"] for row in report["operators"]) / report["wall_seconds"])
        print(f"{label:<20}{rates[0]:>10,.0f}{rates[1]:>10,.0f}{rates[1] / rates[0]:>8.2f}")
    os.sched_setaffinity(0, cores)


def replay_cost(build: Path, operator: str, elements: int, seeds: int) -> tuple[float, float]:
    """CPU-seconds for a case with every property, and the worker's most resident MiB."""
    shape = f"shape = [{elements // COLUMNS}, {COLUMNS}]"
    tensor = f'{{ dtype = "float32", {shape}, pattern = {PATTERN} }}'
    arguments = f"[arguments]\nself = {tensor}\n{CALLS[operator].format(tensor=tensor)}\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed in range(seeds):
            head = f'format = 1\noperator = "aten::{operator}"\nseed = {seed}\n'
            (folder / f"{seed}.toml").write_text(head + arguments)
        command = [str(build / "opfuzz"), "replay", name, "--jobs", "1", "--out", f"{name}/out"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            sys.exit(f"opfuzz failed:\n{run.stdout}{run.stderr}")
        (row,) = json.loads((folder / "out" / "report.json").read_text())["operators"]
    if row["accepted"] != seeds:
        sys.exit(f"{operator} accepted {row['accepted']} of {seeds} cases")
    return row["cpu_seconds"] / seeds, row["peak_mib"]


def measure_sizes(build: Path, seeds: int) -> None:
    heads = "".join(f"{size:>11,}" for size in SIZES)
    print(f"{'Elements':<18}{heads}{'last step':>11}")
    for operator in CALLS:
        _, base = replay_cost(build, operator, COLUMNS, seeds)
        costs = [replay_cost(build, operator, size, seeds) for size in SIZES]
        times = [1000 * seconds for seconds, _ in costs]
        memory = [max(peak - base, 1) for _, peak in costs]
        for label, figures in (f"{operator.partition('.')[0]}: ms", times), ("  MiB added", memory):
            cells = "".join(f"{figure:>11,.0f}" for figure in figures)
            print(f"{label:<18}{cells}{figures[-1] / figures[-2]:>10.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench scaling", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=["cores", "sizes"])
    parser.add_argument("--cases", type=int, default=200, help="for each of ATen's operators")
    parser.add_argument("--seeds", type=int, default=8, help="cases of each size")
    options = parser.parse_args()
    if options.only != "sizes":
        measure_cores(options.build, options.cases)
    if options.only != "cores":
        measure_sizes(options.build, options.seeds)


if __name__ == "__main__":
    main()

"""Measure `opfuzz run --property variants` beside the ceiling, OpInfo and Hypothesis.

All four run in turn on one core, for several rounds, and each figure is the median round's.
"""

import argparse
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import peers
import torch
from runs import run_opfuzz

OPERATORS = ["add", "mul", "div", "sin", "exp", "clamp", "sum", "softmax", "matmul", "cumsum"]
COUNTS = ["tried", "accepted", "checked", "calls", "elements", "cpu_seconds"]


def ceiling_rates(build: Path, seconds: float) -> dict[str, float]:
    lines = subprocess.check_output([build / "opfuzz_ceiling", str(seconds)], text=True)
    return {name: float(rate) for name, rate in map(str.split, lines.splitlines())}


def opfuzz_counts(build: Path, engine: str, cases: int, seed: int) -> dict[str, Counter[str]]:
    """The report's counts, summed over each operator's overloads."""
    report = run_opfuzz(
        build,
        *OPERATORS,
        *("--property", "variants", "--max-elements", peers.MAX_ELEMENTS, "--engine", engine),
        *("--jobs", 1, "--cases", cases, "--seed", seed),
    )
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for row in report["operators"]:
        name = row["name"].removeprefix("aten::").partition(".")[0]
        totals[name].update({count: row[count] for count in COUNTS})
    return totals


def print_table(rates: dict[str, dict[str, float]], totals: dict[str, Counter[str]]) -> None:
    def row(label: str, figures: list[float], counts: Counter[str]) -> None:
        shape = [counts["elements"] / counts["accepted"], counts["calls"] / counts["accepted"]]
        print(
            f"{label:<16}"
            + "".join(f"{figure:>12,.0f}" for figure in figures)
            + "".join(f"{figure:>10.1f}" for figure in shape)
            + f"{counts['accepted'] / counts['tried']:>10.0%}"
        )

    print(f"Accepted and checked cases per CPU-second, PyTorch {torch.__version__}\n")
    heads = "".join(f"{head:>10}" for head in ("elements", "calls", "accepted"))
    print(" " * 16 + "".join(f"{harness:>12}" for harness in rates) + heads)
    for name in OPERATORS:
        row(name, [by_name[name] for by_name in rates.values()], totals[name])
    means = {harness: statistics.geometric_mean(r.values()) for harness, r in rates.items()}
    row("geometric mean", list(means.values()), sum(totals.values(), Counter()))
    print(
        f"\nopfuzz: 1/{means['ceiling'] / means['opfuzz']:.1f} of the ceiling, "
        f"{means['opfuzz'] / means['OpInfo']:.1f} times OpInfo, "
        f"{means['opfuzz'] / means['Hypothesis']:.0f} times Hypothesis.\n"
        "Elements (of all tensor arguments) and calls are means over opfuzz's accepted cases.\n"
        "Expected refusals, a resized out= and an out= of another dtype each take 1 case in 16."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cases", type=int, default=40_000, help="for each overload, each round")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each peer and operator")
    parser.add_argument("--engine", default="random")
    options = parser.parse_args()
    torch.set_num_threads(1)

    rounds: list[dict[str, dict[str, float]]] = []
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for number in range(1, options.rounds + 1):
        print(f"round {number} of {options.rounds}", file=sys.stderr)
        counts = opfuzz_counts(options.build, options.engine, options.cases, seed=number)
        for name in OPERATORS:
            totals[name].update(counts[name])
        rounds.append(
            {
                "opfuzz": {n: counts[n]["checked"] / counts[n]["cpu_seconds"] for n in OPERATORS},
                "ceiling": ceiling_rates(options.build, options.seconds),
                "OpInfo": {n: peers.opinfo_rate(n, options.seconds) for n in OPERATORS},
                "Hypothesis": {n: peers.hypothesis_rate(n, options.seconds) for n in OPERATORS},
            }
        )
    medians = {
        harness: {n: statistics.median(one[harness][n] for one in rounds) for n in OPERATORS}
        for harness in rounds[0]
    }
    print_table(medians, totals)


if __name__ == "__main__":
    main()

"""How many of the ATen operators that types alone never open does learning open, with no rule?

An operator is open once it has accepted a case with no empty tensor. Types alone are judged after
a tenth of a second's cases, and again after as many as learning gets. Operators that no dense CPU
tensor can open count too.
"""

import argparse
import math
import statistics
from pathlib import Path

from runs import Report, run_opfuzz

QUICK_CASES = 1500


def closed(report: Report, cases: int) -> list[str]:
    rows = (row for row in report["operators"] if row.get("opened_at", math.inf) > cases)
    return [row["name"] if "." in row["name"] else row["name"] + ".default" for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    def run(operators: list[str], cases: int, disabled: str) -> Report:
        return run_opfuzz(
            options.build,
            *operators,
            *("--cases", cases, "--seed", options.seed, "--disable", disabled),
            *("--property", "crash", "--no-known"),
        )

    everything = run([], QUICK_CASES, "rules,learning,coverage")
    hard = closed(everything, QUICK_CASES)
    hardest = closed(run(hard, options.cases, "rules,learning,coverage"), options.cases)
    learned = run(hard, options.cases, "rules")
    print(f"Of {len(everything['operators'])} operators:")
    for never, cases in ((hard, QUICK_CASES), (hardest, options.cases)):
        print(f"  types alone leave {len(never)} closed after {cases:,} cases; learning opens")
        for own_cases in sorted({cases, options.cases}):
            opened = len(set(never) - set(closed(learned, own_cases)))
            print(f"    {opened} ({opened / len(never):.0%}) in {own_cases:,}")
    rows = [row for row in learned["operators"] if "opened_at" in row]
    print(
        f"Their mean acceptance: {statistics.fmean(r['accepted'] / r['tried'] for r in rows):.0%}"
    )
    print("\nStill closed:")
    for row in learned["operators"]:
        if "opened_at" not in row:
            refusals: dict[str, int] = row["refusals"]
            print(f"  {row['name']}: {max(refusals, key=refusals.__getitem__, default='crashes')}")


if __name__ == "__main__":
    main()

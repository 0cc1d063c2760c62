"""How many of the ATen operators that types alone never open does learning open, with no rule?

An operator is open once it has accepted a case with no empty tensor. Both sides get the same
number of cases. Operators that no dense CPU tensor can open count too.
"""

import argparse
import statistics
from pathlib import Path

from runs import Report, run_opfuzz

QUICK_CASES = 500


def closed(report: Report) -> list[str]:
    rows = (row["name"] for row in report["operators"] if "opened_at" not in row)
    return [name if "." in name else f"{name}.default" for name in rows]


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

    # Most open at once, and need not be given the full number of cases.
    everything = run([], QUICK_CASES, "rules,learning,coverage")
    never = closed(run(closed(everything), options.cases, "rules,learning,coverage"))
    learned = run(never, options.cases, "rules")
    opened = [row for row in learned["operators"] if "opened_at" in row]
    print(f"Operators:                     {len(everything['operators'])}")
    print(f"Never opened by types alone:   {len(never)}")
    print(f"Of those, opened by learning:  {len(opened)} ({len(opened) / len(never):.0%})")
    print(f"Median cases until then:       {statistics.median(r['opened_at'] for r in opened):.0f}")
    rates = (row["accepted"] / row["tried"] for row in opened)
    print(f"Their mean acceptance:         {statistics.fmean(rates):.0%}")
    print("\nStill closed:")
    for row in learned["operators"]:
        if "opened_at" not in row:
            refusals: dict[str, int] = row["refusals"]
            print(f"  {row['name']}: {max(refusals, key=refusals.__getitem__, default='crashes')}")


if __name__ == "__main__":
    main()

"""How large the repros of finished runs are, and where those runs' CPU time went."""

import argparse
import json
import math
import statistics
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from runs import Report


def code_lines(repro: Path) -> int:
    """Lines that are neither blank nor a comment. Imports count."""
    lines = map(str.strip, repro.read_text().splitlines())
    comment = "#" if repro.suffix == ".py" else "//"
    return sum(bool(line) and not line.startswith(comment) for line in lines)


def tensor_sizes(value: object) -> Iterator[int]:
    if isinstance(value, dict) and "shape" in value:
        yield math.prod(value["shape"])
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensor_sizes(item)


def largest_tensor(case: Path) -> int:
    return max(tensor_sizes(tomllib.loads(case.read_text()).get("arguments")), default=0)


def print_spread(label: str, figures: list[int]) -> None:
    tenths = statistics.quantiles(figures * 2, n=10)  # which needs two figures
    print(f"  {label}: median {statistics.median(figures):g}, nine in ten at most {tenths[-1]:g}")


def print_run(folder: Path, report: Report) -> None:
    findings = report["findings"] + report.get("duplicates", [])
    cases = sum(row["tried"] for row in report["operators"])
    print(f"{folder}: {cases:,} cases, {len(report['findings'])} findings, {len(findings)} in all")
    if findings:
        print_spread("lines of code", [code_lines(folder / each["repro"]) for each in findings])
        print_spread("largest tensor", [largest_tensor(folder / each["case"]) for each in findings])
    parts: Counter[str] = Counter()
    for row in report["operators"]:
        parts.update(row.get("cpu_seconds_on", {}))
    whole = report["cpu_seconds"]
    shares = ", ".join(f"{part} {seconds / whole:.0%}" for part, seconds in parts.items())
    print(f"  {whole:.0f} CPU-seconds: {shares}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench repros", description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="folders with a report.json")
    for folder in parser.parse_args().runs:
        print_run(folder, json.loads((folder / "report.json").read_text()))


if __name__ == "__main__":
    main()

"""Watch the resident memory of a long run over all of ATen: its workers', and its supervisor's.

The figures count shared pages, such as libtorch's, in full for each process.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SAMPLE_SECONDS = 0.05
WINDOWS = 6


def resident_mib(process: int) -> float:
    try:
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    except (OSError, IndexError):
        return 0
    return pages * os.sysconf("SC_PAGESIZE") / 2**20


def children_of(process: int) -> list[int]:
    try:
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return []
    return [int(child) for text in lists for child in text.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seconds = options.minutes * 60
    workers: list[list[float]] = [[] for _ in range(WINDOWS)]
    supervisor = [0.0] * WINDOWS
    with tempfile.TemporaryDirectory() as out:
        command = [options.build / "opfuzz", "run", "--time", str(seconds), "--seed", "1"]
        command += ["--jobs", str(options.jobs), "--out", out]
        start = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None:
                window = min(int((time.monotonic() - start) / seconds * WINDOWS), WINDOWS - 1)
                supervisor[window] = max(supervisor[window], resident_mib(run.pid))
                workers[window] += filter(None, map(resident_mib, children_of(run.pid)))
                time.sleep(SAMPLE_SECONDS)
        rows = json.loads((Path(out) / "report.json").read_text())["operators"]

    print(
        f"{'until minute':<14}{'worker, median':>16}{'worker, most':>14}{'supervisor':>12}  (MiB)"
    )
    for window, samples in enumerate(workers):
        print(
            f"{options.minutes * (window + 1) / WINDOWS:<14g}{statistics.median(samples):>16.0f}"
            f"{max(samples):>14.0f}{supervisor[window]:>12.0f}"
        )
    print(
        f"\n{sum(row['tried'] for row in rows):,} cases. The highest peaks, as the kernel saw them:"
    )
    for row in sorted(rows, key=lambda row: -row["peak_mib"])[:3]:
        print(f"  {row['peak_mib']} MiB  {row['name']}")


if __name__ == "__main__":
    main()

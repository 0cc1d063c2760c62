"""Measure guidance by coverage against none, and the engines against each other.

Each run has one worker, and as many run at a time as there are cores. Unguided runs count blocks
too, but make no use of them. Run this on a machine that does nothing else: budgets are wall time.
"""

import argparse
import math
import os
import re
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runs import Report, run_opfuzz

# One overload each, from every large family.
OPERATORS = re.findall(
    r"\S+",
    """
    add.Tensor div.Tensor_mode pow.Tensor_Scalar lerp.Tensor erfinv.default polygamma.default
    clamp.default where.self gelu.default softplus.default sum.dim_IntList var.correction
    logsumexp.default cumsum.default linalg_vector_norm.default median.dim quantile.default
    sort.default topk.default unique_dim.default searchsorted.Tensor histc.default cat.default
    roll.default repeat.default constant_pad_nd.default gather.default scatter_reduce.two
    index_select.default masked_fill.Scalar embedding_bag.default matmul.default addmm.default
    linalg_solve.default linalg_qr.default linalg_eigh.default cdist.default fft_rfft.default
    stft.center conv2d.default conv_transpose1d.default max_pool2d.default avg_pool2d.default
    upsample_bilinear2d.default grid_sampler.default layer_norm.default group_norm.default
    softmax.int cross_entropy_loss.default scaled_dot_product_attention.default
""",
)
STEADY = OPERATORS[::5]
STEADY_SECONDS = 5
NARROW_OPERATORS = 9

SETTINGS = {
    "unguided": ["--disable", "guidance"],
    "guided": [],
    "guided, libfuzzer": ["--engine", "libfuzzer"],
    "guided, rapidcheck": ["--engine", "rapidcheck"],
}


class Bench:
    def __init__(self, build: Path, seeds: int, settings: list[str]) -> None:
        self.build = build
        self.seeds = range(1, seeds + 1)
        self.settings = {name: SETTINGS[name] for name in settings}

    def run(self, settings: dict[str, Sequence[object]]) -> dict[str, list[Report]]:
        """A report for each setting and seed. They take turns, so noise hits them alike."""
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            runs = {
                (name, seed): pool.submit(
                    run_opfuzz, self.build, *flags, "--seed", seed, "--jobs", 1, "--no-known"
                )
                for seed in self.seeds
                for name, flags in settings.items()
            }
        return {name: [runs[name, seed].result() for seed in self.seeds] for name in settings}

    def blocks(self, seconds: float) -> None:
        common = [*OPERATORS, "--time", seconds * len(OPERATORS)]
        reports = self.run({name: common + flags for name, flags in self.settings.items()})
        print(f"Blocks reached by {len(OPERATORS)} operators, {seconds} s each")
        print(f"{'':<22}{'mean':>9}{'least':>9}{'most':>9}{'wins':>6}{'losses':>8}{'CPU s':>8}")

        def by_operator(runs: list[Report]) -> list[float]:
            rows = zip(*(report["operators"] for report in runs), strict=True)
            return [statistics.fmean(row.get("blocks", 0) for row in seeds) for seeds in rows]

        base = by_operator(next(iter(reports.values())))
        for name, runs in reports.items():
            totals = [sum(row.get("blocks", 0) for row in report["operators"]) for report in runs]
            gains = [own - other for own, other in zip(by_operator(runs), base, strict=True)]
            print(
                f"{name:<22}{statistics.fmean(totals):>9,.0f}{min(totals):>9,}{max(totals):>9,}"
                f"{sum(gain > 0 for gain in gains):>6}{sum(gain < 0 for gain in gains):>8}"
                f"{statistics.fmean(report['cpu_seconds'] for report in runs):>8.1f}"
            )

    def faults(self, seconds: float) -> None:
        def flags_for(library: str, flags: list[str]) -> list[object]:
            return ["--load", self.build / library, "--time", seconds * NARROW_OPERATORS, *flags]

        settings: dict[str, Sequence[object]] = {
            name: flags_for("libnarrow.so", flags) for name, flags in self.settings.items()
        }
        settings["guided, SanCov"] = flags_for("libnarrow_sancov.so", [])
        print(f"\nFaults behind narrow conditions, {seconds} s each")
        print(f"{'':<22}{'found':>9}{'median CPU s':>14}  missed")
        for name, runs in self.run(settings).items():
            rows = [row for report in runs for row in report["operators"]]
            times = [row.get("seconds_to_finding", math.inf) for row in rows]
            missed = {row["name"] for row in rows if "seconds_to_finding" not in row}
            found = f"{sum(map(math.isfinite, times))}/{len(times)}"
            names = " ".join(sorted(name.partition("::")[2] for name in missed))
            print(f"{name:<22}{found:>9}{statistics.median(times):>14.2f}  {names}")

    def speed(self) -> None:
        common = [*STEADY, "--time", STEADY_SECONDS * len(STEADY)]
        reports = self.run({"plain": [*common, "--disable", "coverage"], "guided": common})

        def rate(report: Report) -> float:
            rows = report["operators"]
            return statistics.geometric_mean(row["checked"] / row["cpu_seconds"] for row in rows)

        rates = {name: statistics.median(map(rate, runs)) for name, runs in reports.items()}
        print(f"\nChecked cases per CPU-second, {len(STEADY)} operators, {STEADY_SECONDS} s each")
        print(f"without coverage {rates['plain']:,.0f}; guided {rates['guided']:,.0f}", end="")
        print(f" ({rates['guided'] / rates['plain'] - 1:+.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1, help="for each operator")
    parser.add_argument("--only", choices=["blocks", "faults", "speed"])
    parser.add_argument("--no-engines", action="store_true", help="only the default engine")
    options = parser.parse_args()
    bench = Bench(options.build, options.seeds, list(SETTINGS)[: 2 if options.no_engines else None])
    if options.only in (None, "blocks"):
        bench.blocks(options.seconds)
    if options.only in (None, "faults"):
        bench.faults(options.seconds)
    if options.only in (None, "speed"):
        bench.speed()


if __name__ == "__main__":
    main()

"""Which of PyTorch's CPU kernels a run never enters.

Each function in the symbol table of libtorch_cpu belongs to the first name under at::native in its
symbol, with template arguments, parameters and the instruction set taken off. So lambdas, dtypes
and the helpers that are instantiated for a function count as that function.

A kernel is such a name with `kernel` or the word `cpu` in it, or the `impl` of a structured
operator. A parallel loop is any such name that has an OpenMP region, and is entered only by that.
Those for other tensors and devices are told by their names, and counted apart.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from runs import run_opfuzz

Places = dict[str, set[int]]  # the addresses of the functions of each name

OWNER = re.compile(r"at::native::((?:\w+::)*\w+)")
RUN = "--cases 1000 --seed 1 --property crash,lanes --timeout 0.3s --memory 512 --time 15m"
IS_KERNEL = re.compile(r"kernel|(^|_|::)cpu(_|$)|^structured_\w+::impl$", re.IGNORECASE)
IS_PLUMBING = re.compile(
    r"TORCH_LIBRARY|Dispatch|DISPATCH|Cache|fallback$|capability|^to_cpu|"
    r"^structured_\w+(::(?!impl)\w+)?$"
)
# The first that matches.
OUT_OF_SCOPE = {
    "sparse": r"sparse|csr|sspaddmm|Intersection|_coo_|spmm|spdiags|sampled_addmm|compressed",
    "nested": r"nested|jagged",
    "mkldnn": r"mkldnn|onednn",
    "quantized": r"^(?!.*fake_?quant).*"
    r"(quantiz|qnnpack|fbgemm|(^|_)q(?!r(_|$)|uantile)|int8_batch)",
    "float8": r"float8|fp8|scaled_(grouped_)?mm",
    "other devices": r"cuda|cudnn|miopen|(^|_)(mps|xpu|meta)(_|$)",
}


def owner_of(symbol: str) -> str:
    """`f` for `void run<at::native::AVX2::f<float>(int)::{lambda()#1}>()`."""
    text = symbol.replace("(anonymous namespace)::", "").replace("[abi:cxx11]", "")
    name = OWNER.search(text)
    return re.sub(r"^(DEFAULT|AVX2|AVX512|CPU_CAPABILITY)::", "", name[1]) if name else ""


def read_symbols(library: str) -> tuple[Places, Places]:
    """The kernels, and the parallel loops."""
    table = subprocess.run(
        ["nm", "--demangle", "--defined-only", library], capture_output=True, text=True, check=True
    )
    kernels: Places = defaultdict(set)
    loops: Places = defaultdict(set)
    for line in table.stdout.splitlines():
        address, kind, symbol = line.split(" ", 2)
        name = owner_of(symbol) if kind in "tTwW" and ".cold" not in symbol else ""
        if IS_KERNEL.search(name) and not IS_PLUMBING.search(name):
            kernels[name].add(int(address, 16))
        if name and ("_omp_fn" in symbol or "omp_outlined" in symbol):
            loops[name].add(int(address, 16))
    return kernels, loops


def group_of(name: str) -> str:
    matching = (
        group for group, words in OUT_OF_SCOPE.items() if re.search(words, name, re.IGNORECASE)
    )
    return next(matching, "dense")


def print_entered(what: str, places: Places, entered: set[int]) -> None:
    groups = defaultdict(list)
    for name in sorted(places):
        groups[group_of(name)].append(name)
    print(f"{what} entered")
    for group in ("dense", *OUT_OF_SCOPE):
        count = sum(bool(places[name] & entered) for name in groups[group])
        if groups[group]:
            print(f"  {group:<14}{count:>5} of {len(groups[group])}")
    missed = " ".join(name for name in groups["dense"] if not places[name] & entered)
    print(
        textwrap.fill(
            f"dense, and not: {missed}", 100, initial_indent="  ", subsequent_indent="    "
        )
    )


def print_all(lines: list[str]) -> None:
    pairs = [line.split(" ", 1) for line in lines if "libtorch_cpu" in line]
    if not pairs:
        sys.exit("no function of libtorch_cpu was entered")
    kernels, loops = read_symbols(pairs[0][1])
    if not kernels:
        sys.exit("this libtorch_cpu has no symbol table")
    entered = {int(address, 16) for address, _ in pairs}
    print(f"{len(entered):,} functions entered")
    print_entered("Kernels", kernels, entered)
    print_entered("Parallel loops", loops, entered)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench kernels", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "entered", type=Path, nargs="*", help=f"files from --entered (default: a run with {RUN})"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = options.entered or [Path(folder) / "entered"]
        if not options.entered:
            run_opfuzz(options.build, *RUN.split(), "--entered", files[0])
        print_all([line for file in files for line in file.read_text().splitlines()])


if __name__ == "__main__":
    main()

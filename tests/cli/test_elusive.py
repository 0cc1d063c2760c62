"""The faults of tests/planted/elusive.cc, which guards around the arguments alone do not show."""

import shutil

import pytest
from harness import BUILD, ROOT, check_repros, parse_listing, seeded

LIBRARY = BUILD / "libelusive.so"
TWIN = BUILD / "libelusive_twin.so"
RULES = "--rules", ROOT / "tests" / "planted" / "elusive.toml"

OUTSIDE = "writes outside memory that it allocated"
STALE = "depends on memory that is no input"
# The property that finds each fault, the cases that it is given, and the words of the title.
FAULTS = {
    "doubled": ("memory", 2000, OUTSIDE),
    "running_sum": ("memory", 2000, OUTSIDE),
    "count_runs": ("memory", 2000, OUTSIDE),
    "add_next": ("memory", 2000, STALE),
    "differences_into": ("memory", 2000, STALE),
    "negated": ("memory", 2000, STALE),
    "transposed": ("memory", 20000, STALE),
    "multiply_add": ("layout", 500, "term is not contiguous"),
    "number_rows": ("lanes", 1000, "depends on the number of threads"),
    "look_up": ("precision", 2000, "when the indices are int32"),
}


def fuzz(opfuzz, library, *more):
    """One run for each property and budget."""
    runs = []
    for name, cases in sorted({fault[:2] for fault in FAULTS.values()}):
        operators = [f"elusive::{op}" for op, fault in FAULTS.items() if fault[:2] == (name, cases)]
        selection = *operators, *more, "--property", name
        runs.append(opfuzz("run", *selection, "--load", library, *RULES, *seeded(cases)))
    return runs


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """A copy of the faulty library, which a test may replace."""
    return shutil.copy(LIBRARY, tmp_path_factory.mktemp("library"))


@pytest.fixture(scope="module")
def runs(opfuzz, library):
    return fuzz(opfuzz, library)


def test_each_fault_is_found_once_and_named(opfuzz, runs):
    listed = parse_listing(opfuzz("list", "elusive::*", "--load", LIBRARY).stdout)
    assert len([name for name in listed if name.startswith("elusive::")]) == len(FAULTS)
    for name, (_, _, words) in FAULTS.items():
        titles = [f["title"] for run in runs for f in run.findings_of(f"elusive::{name}")]
        assert len(titles) == 1, (name, titles)
        assert words in titles[0]


def test_each_repro_shows_its_fault(runs):
    verdicts = check_repros(*runs)
    assert verdicts == dict.fromkeys(verdicts, "reproduced")
    assert len(verdicts) == len(FAULTS)


def test_each_repro_passes_once_the_fault_is_fixed(runs, library):
    shutil.copy(TWIN, library)
    try:
        assert set(check_repros(*runs).values()) == {"fixed"}
    finally:
        shutil.copy(LIBRARY, library)


def test_replay_gives_the_same_findings(opfuzz, runs, library):
    folders = [run.out / "findings" for run in runs]
    chosen = "--property", ",".join({fault[0] for fault in FAULTS.values()})
    replay = opfuzz("replay", *folders, *chosen, "--load", library, *RULES)
    assert replay.ids == sorted(found for run in runs for found in run.ids)


def test_the_twin_and_the_innocent_operators_have_no_finding(opfuzz):
    run = opfuzz("run", "--load", TWIN, *RULES, "--strict", *seeded(600))
    assert [finding["title"] for finding in run.findings] == []
    assert run.status == 0

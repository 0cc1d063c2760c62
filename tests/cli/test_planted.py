"""Each fault of tests/planted is found once, and its repro tells the library from its twin."""

import shutil
import sys
from contextlib import contextmanager

import pytest
from harness import FAULTY, TWIN, check_repros, execute, seeded

# operator: property, kind, variant at fault, words of the title
FAULTS = {
    "leaky": ("variants", "wrong", "inplace", "in-place differs from functional"),
    "shift": ("variants", "wrong", "out", "out= differs from functional"),
    "scale": ("variants", "accepts", "inplace", "accepts what functional refuses"),
    "add_bias": ("broadcast", "wrong", "functional", "expanded copies"),
    "accumulate": ("broadcast", "grows", "inplace", "self cannot hold"),
    "negate": ("layout", "wrong", "functional", "self is not contiguous"),
    "halve": ("layout", "wrong", "functional", "self has a storage offset"),
    "imaginary": ("layout", "wrong", "functional", "self has the conj or neg bit"),
    "set_ones_": ("memory", "wrong", "inplace", "writes outside self"),
    "magnitude": ("memory", "changes_input", "functional", "changes self"),
    "densify": ("memory", "aliases", "functional", "returns a view of self"),
    "positive_part": ("memory", "wrong", "functional", "memory that is no input"),
    "first": ("crash", "crash", "functional", "crashes when self is empty"),
    "rows": ("crash", "crash", "functional", "crashes when self is 0-dim"),
    "columns": ("crash", "assertion", "functional", "internal assertion"),
    "count_steps": ("crash", "hang", "functional", "hangs when step is 0"),
    "list_steps": ("crash", "runaway", "functional", "allocates without bound when step is 0"),
    "reserve": ("crash", "runaway", "functional", "allocates without bound when count is negative"),
}
ADVISED = "set_twos_"
# Low limits keep the test short, and each is kept away from the fault that the other one catches.
GROUPS = [
    (["count_steps"], ["--timeout", "0.3s"]),
    (["list_steps"], ["--memory", 128]),
    ([*FAULTS.keys() - {"count_steps", "list_steps"}, ADVISED], []),
]


@pytest.fixture(scope="module")
def library(opfuzz, tmp_path_factory):
    """A copy of the faulty library, which a test may replace."""
    return shutil.copy(FAULTY, tmp_path_factory.mktemp("library"))


@contextmanager
def fixed(library):
    shutil.copy(TWIN, library)
    try:
        yield
    finally:
        shutil.copy(FAULTY, library)


@pytest.fixture(scope="module")
def runs(opfuzz, library):
    return [
        opfuzz("run", *operators, *limits, "--load", library, *seeded(2000))
        for operators, limits in GROUPS
    ]


@pytest.fixture(scope="module")
def repros(runs):
    return check_repros(*runs)


@pytest.fixture(scope="module")
def repros_once_fixed(runs, library):
    with fixed(library):
        return check_repros(*runs)


def only_finding(runs, operator):
    found = [finding for run in runs for finding in run.findings_of(f"planted::{operator}")]
    assert len(found) == 1, [finding["title"] for finding in found]
    return found[0]


def replay_all(opfuzz, runs, library):
    return [
        opfuzz("replay", run.out / "findings", *limits, "--load", library)
        for run, (_, limits) in zip(runs, GROUPS, strict=True)
    ]


@pytest.mark.parametrize("operator", FAULTS)
def test_a_fault_is_found_once_under_its_property(runs, operator):
    finding = only_finding(runs, operator)
    *identity, words = FAULTS[operator]
    assert [finding["property"], finding["kind"], finding["variant"]] == identity
    assert words in finding["title"]
    assert finding["fully_shrunk"]


@pytest.mark.parametrize("operator", FAULTS)
def test_a_repro_shows_the_fault(runs, repros, operator):
    assert repros[only_finding(runs, operator)["id"]] == "reproduced"


@pytest.mark.parametrize("operator", FAULTS)
def test_a_repro_passes_once_the_fault_is_fixed(runs, repros_once_fixed, operator):
    assert repros_once_fixed[only_finding(runs, operator)["id"]] == "fixed"


def test_a_repro_needs_nothing_but_python(runs, tmp_path):
    (tmp_path / "repro.py").write_text(runs[-1].read(only_finding(runs, "leaky"), "repro"))
    done = execute(sys.executable, "repro.py", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout == "FAULT: got [-0.5] expected [-0.25]\n"


def test_a_crash_names_its_signal(runs):
    assert "signal 11" in only_finding(runs, "first")["detail"]
    assert "signal 6" in only_finding(runs, "rows")["detail"]


def test_fuzzing_goes_on_after_a_crash(runs):
    assert [run.status for run in runs] == [1, 1, 1]
    assert {row["tried"] for run in runs for row in run.rows.values()} == {2000}


def test_a_version_counter_that_does_not_move_is_only_advice(opfuzz, library):
    run = opfuzz("run", ADVISED, "--load", library, *seeded(300))
    assert (run.status, run.findings) == (0, [])
    assert [advice["kind"] for advice in run.report["advice"]] == ["version"]


def test_the_repro_of_advice_tells_the_libraries_apart(runs, repros, repros_once_fixed):
    (advice,) = runs[-1].report["advice"]
    assert (repros[advice["id"]], repros_once_fixed[advice["id"]]) == ("reproduced", "fixed")


def test_replay_gives_the_same_findings(opfuzz, runs, library):
    replays = replay_all(opfuzz, runs, library)
    assert [(replay.status, replay.ids) for replay in replays] == [(1, run.ids) for run in runs]


def test_replay_passes_once_the_faults_are_fixed(opfuzz, runs):
    replays = replay_all(opfuzz, runs, TWIN)
    assert [(replay.status, replay.ids) for replay in replays] == [(0, [])] * len(runs)


@pytest.mark.parametrize("cases", [2000, pytest.param(30_000, marks=pytest.mark.slow)])
def test_the_twin_has_no_finding(opfuzz, cases):
    run = opfuzz("run", "--load", TWIN, *seeded(cases))
    assert [finding["title"] for finding in run.findings + run.report["advice"]] == []
    assert run.status == 0
    for operator, (found_by, *_) in FAULTS.items():
        assert run.rows[f"planted::{operator}"]["properties"][found_by]["held"] > 0, operator

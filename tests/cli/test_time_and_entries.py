"""A run says where its CPU time went, and which functions it entered."""

import platform

import pytest
from harness import FAULTY, execute, planted, seeded


def test_the_parts_of_an_operators_time_fit_in_the_whole(opfuzz):
    run = opfuzz("run", "rows", *planted())
    (row,) = run.rows.values()
    parts = row["cpu_seconds_on"]
    assert sorted(parts) == ["accepted", "findings", "lessons", "rejected"]
    assert parts["findings"] > 0
    assert sum(parts.values()) <= row["cpu_seconds"] + 0.01
    assert "% on accepted cases" in run.stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="breakpoints are for x86-64")
def test_entered_lists_the_kernel_that_ran_and_not_another(opfuzz, tmp_path):
    path = tmp_path / "entered"
    opfuzz("run", "rows", *planted(50), "--entered", path)
    lines = [line.split(" ", 1) for line in path.read_text().splitlines()]
    entered = {int(address, 16) for address, library in lines if FAULTY.name in library}
    symbols = execute("nm", "--demangle", "--defined-only", FAULTY).stdout.splitlines()
    names = "\n".join(line for line in symbols if int(line.split()[0], 16) in entered)
    assert "::rows(" in names
    assert "::twice_wrong(" not in names


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--entered", "list", "--disable", "coverage"], "--entered needs coverage"),
        (["--entered", "no/such/list"], "no/such/list"),
    ],
)
def test_entered_is_refused_where_it_cannot_work(opfuzz, options, words):
    run = opfuzz("run", "sin", *seeded(10), *options)
    assert run.status == 2
    assert words in run.stderr

"""`replay` and `shrink`, on good files and bad."""

import random
import shlex

import pytest
from harness import FAULTY, case_text, planted, vector

FAILING = case_text("planted::leaky", self=vector(3, -7.5, 2))
PASSING = case_text("planted::leaky", self=vector(3, 2))


def raw_input(operator, choices):
    """Written out apart from the product's code, since stored inputs depend on the hash."""
    mask = 2**64 - 1
    value = 0xCBF29CE484222325
    for byte in operator.encode():
        value = (value ^ byte) * 0x100000001B3 & mask
    value = value * 0x100000001B3 + 0x9E3779B97F4A7C15 & mask
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 & mask
    value = (value ^ value >> 27) * 0x94D049BB133111EB & mask
    return (value ^ value >> 31).to_bytes(8, "little")[:4] + choices


def test_a_passing_case_exits_0(opfuzz, write):
    replay = opfuzz("replay", write("case.toml", PASSING), "--load", FAULTY)
    assert (replay.status, replay.rows["planted::leaky"]["accepted"]) == (0, 1)


def test_the_printed_replay_command_can_be_pasted(opfuzz, tmp_path):
    run = opfuzz("run", "leaky", "--out", tmp_path / "it's here", *planted())
    command = run.stdout.partition("replay: opfuzz ")[2].splitlines()[0]
    replay = opfuzz(*shlex.split(command))
    assert [finding["operator"] for finding in replay.findings] == ["planted::leaky"]


def test_a_folder_gives_its_cases_and_raw_inputs_and_nothing_else(opfuzz, write, tmp_path):
    write("a.toml", PASSING)
    write("deeper/b.toml", PASSING)
    write("deeper/crash-0123", raw_input("planted::leaky", b""))
    write("notes.txt", "no case")
    write(".hidden/c.toml", "no case")
    replay = opfuzz("replay", tmp_path, "--load", FAULTY)
    assert replay.status == 0
    assert {name: row["tried"] for name, row in replay.rows.items()} == {"planted::leaky": 3}


def test_any_bytes_are_a_raw_input(opfuzz, write, tmp_path):
    for size in (0, 3, 50, 100_000):
        write(f"input-{size}", random.Random(size).randbytes(size))
    replay = opfuzz("replay", tmp_path, "--load", FAULTY, "--timeout", "0.3s")
    cases = sum(row["tried"] for row in replay.rows.values())
    assert (cases, replay.report["errors"]) == (4, [])


def test_bad_files_are_named_and_the_rest_run(opfuzz, write, tmp_path):
    write("good.toml", FAILING)
    lines = {
        write("cut.toml", FAILING[:-10]): 5,
        write("empty.toml", ""): 1,
        write("newer.toml", FAILING.replace("format = 1", "format = 2")): 1,
        write("huge.toml", FAILING + "#" * (17 << 20)): 6,
        write("no-namespace.toml", FAILING.replace("planted::", "")): 2,
        write("wrong-argument.toml", FAILING.replace("self", "slef")): 5,
    }
    replay = opfuzz("replay", tmp_path, "--load", FAULTY)
    assert replay.status == 2
    for path, line in lines.items():
        assert f"opfuzz: {path}:{line}: " in replay.stderr
    assert len(replay.report["errors"]) == len(lines)
    assert len(replay.findings) == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (FAILING, "the library planted is not loaded"),
        (case_text("aten::sigmiod", self=vector(1)), "did you mean aten::sigmoid?"),
        (case_text("aten::sin", device="cuda:99", self=vector(1)), "the device cuda:99 is absent"),
    ],
    ids=["library", "operator", "device"],
)
def test_a_case_that_cannot_run_here_is_a_counted_skip(opfuzz, write, text, reason):
    runnable = write("sin.toml", case_text("aten::sin", self=vector(1)))
    replay = opfuzz("replay", write("case.toml", text), runnable)
    ((skip, count),) = replay.report["skipped_cases"].items()
    assert reason in skip
    assert (count, replay.status) == (1, 0)


def test_a_replay_of_nothing_is_no_pass(opfuzz, tmp_path):
    assert opfuzz("replay", tmp_path).status == 2


def test_shrink_reaches_the_smallest_case(opfuzz, write):
    tensor = '{ dtype = "float32", shape = [5, 7], strides = [2, 10], pattern = [9, -3.25] }'
    path = write("case.toml", case_text("planted::leaky", self=tensor))
    shrunk = opfuzz("shrink", path, "--load", FAULTY)
    (finding,) = shrunk.findings
    assert f"self = {vector(-1.0)}\n" in shrunk.read(finding, "case")
    assert f"Smallest case: opfuzz-replay/{finding['case']}" in shrunk.stdout
    assert shrunk.status == 1


def test_shrink_takes_a_crash(opfuzz, write):
    tensor = '{ dtype = "float32", shape = [5, 0, 3], offset = 2, values = [] }'
    path = write("case.toml", case_text("planted::first", self=tensor))
    shrunk = opfuzz("shrink", path, "--load", FAULTY)
    assert f"self = {vector()}\n" in shrunk.read(shrunk.findings[0], "case")


def test_shrink_takes_a_raw_input(opfuzz, write):
    # A float32 tensor of several dimensions.
    choices = bytes([0, 0, 120]) + bytes([200] * 6)
    path = write("crash-0123", raw_input("planted::densify", choices))
    shrunk = opfuzz("shrink", path, "--load", FAULTY)
    (finding,) = shrunk.findings_of("planted::densify")
    assert 'self = { dtype = "float32", shape = [1], ' in shrunk.read(finding, "case")


def test_shrink_says_so_when_the_case_does_not_fail(opfuzz, write):
    shrunk = opfuzz("shrink", write("case.toml", PASSING), "--load", FAULTY)
    assert shrunk.status == 0
    assert "nothing to shrink" in shrunk.stdout

"""Wrong usage exits 2, names the cause, and writes nothing."""

import pytest
from harness import FAULTY, TWIN

MISTAKES = {
    "run sofmax": "did you mean softmax?",
    "run aten::add.Tensr": "did you mean aten::add.Tensor?",
    "list sofmax": "did you mean softmax?",
    "run nothing::*": 'no operator matches "nothing::*"',
    "rnu sin": "did you mean run?",
    "run sin --sede 1": "did you mean --seed?",
    "run sin --property layuot": "did you mean layout?",
    "run sin --dtype flaot32": "did you mean float32?",
    "run sin --engine libfuzer": "did you mean libfuzzer?",
    "run sin --device gpu": 'cannot use the device "gpu"',
    "run sin --time soon": "--time takes a time",
    "run sin --cases 0": "--cases takes a whole number",
    "run sin --cases 1e3": "--cases takes a whole number",
    "run sin --seed": "--seed",
    "run sin --shard 3/2": "--shard",
    "run sin --known . --no-known": "contradict",
    "run sin --known missing": "cannot read missing",
    "run sin --rules missing.toml": 'cannot read the rule file "missing.toml"',
    "run sin --disable lerning": "--disable takes",
    "run sin --corpus": "--corpus",
    "run --load missing.so": "missing.so: there is no such file",
    "replay missing.toml": "cannot read missing.toml",
    "replay": "at least one path",
    "shrink a.toml b.toml": "one path",
    "--seed 1 run": "must come after a command",
    "": "a command is needed",
}


@pytest.mark.parametrize("command", MISTAKES)
def test_a_mistake_is_named(opfuzz, command):
    run = opfuzz(*command.split())
    assert run.status == 2
    assert MISTAKES[command] in run.stderr
    assert not run.out.exists()


def test_a_file_that_is_no_library_is_named(opfuzz, write):
    path = write("libtext.so", "no library\n" * 20)
    run = opfuzz("run", "--load", path)
    assert run.status == 2
    assert f"cannot load {path}" in run.stderr


def test_two_libraries_of_one_namespace_are_refused(opfuzz):
    run = opfuzz("list", "--load", FAULTY, "--load", TWIN)
    assert run.status == 2
    assert f"cannot load {TWIN.resolve()}" in run.stderr


def test_an_output_folder_that_cannot_be_made_is_named(opfuzz, write):
    path = write("a-file", "")
    run = opfuzz("run", "sin", "--cases", 1, "--out", path)
    assert run.status == 2
    assert str(path) in run.stderr


@pytest.mark.parametrize(("command", "word"), [("--help", "replay"), ("run --help", "--cases")])
def test_help_exits_0(opfuzz, command, word):
    run = opfuzz(*command.split())
    assert run.status == 0
    assert word in run.stdout

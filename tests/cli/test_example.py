"""Follows examples/README.md, from the source to the finding and its fix."""

import re
import shutil

import pytest
from harness import BUILD, ROOT, check_repros, cmake_setting, execute, seeded

EXAMPLES = ROOT / "examples"
README = (EXAMPLES / "README.md").read_text()
BUDGET = seeded(20_000)


@pytest.fixture(scope="module")
def faulty_run(opfuzz):
    return opfuzz("run", "--load", BUILD / "libexample.so", *BUDGET)


@pytest.fixture(scope="module")
def fixed_library(opfuzz, tmp_path_factory):
    """A copy of the folder with the README's diff applied, built as a project of its own."""
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("example") / "source")
    before, after = re.search(r"```diff\n-(.*)\n\+(.*)\n```", README).groups()
    source = folder / "rms_norm.cc"
    assert before in source.read_text()
    source.write_text(source.read_text().replace(before, after))

    torch = (BUILD / "torch-include" / "ATen").readlink().parents[1]
    settings = [
        f"-D{name}={cmake_setting(name)}"
        for name in ("CMAKE_CXX_COMPILER", "CMAKE_GENERATOR", "CMAKE_MAKE_PROGRAM")
    ]
    build = folder / "build"
    for arguments in (
        ["-S", folder, "-B", build, f"-DCMAKE_PREFIX_PATH={torch}", *settings],
        ["--build", build],
    ):
        done = execute(cmake_setting("CMAKE_COMMAND"), *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
    return build / "libexample.so"


def test_the_finding_is_the_one_in_the_readme(faulty_run):
    assert faulty_run.status == 1
    (finding,) = faulty_run.findings
    assert finding["title"] in README
    assert finding["id"] in README
    assert check_repros(faulty_run) == {finding["id"]: "reproduced"}


def test_the_fix_leaves_no_finding(opfuzz, faulty_run, fixed_library):
    assert opfuzz("replay", faulty_run.out / "findings", "--load", fixed_library).status == 0
    run = opfuzz("run", "--load", fixed_library, "--strict", *BUDGET)
    assert (run.status, run.findings) == (0, [])

"""Coverage is reported, and leads to faults that chance does not find."""

import platform

import pytest
from harness import BUILD, seeded, slow

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="breakpoints need x86-64")

METHODS = {"libnarrow.so": "breakpoints", "libnarrow_sancov.so": "sanitizer"}
# Each fault needs one particular number, which only the library's code holds.
MAGIC = ["narrow::dequantize", "narrow::increment", "narrow::negate_logits"]
CASES = 10_000


def narrow(library="libnarrow.so"):
    if not (BUILD / library).exists():
        pytest.skip("only clang builds it")
    return "--load", BUILD / library


def at_fault(run):
    return sorted(finding["operator"] for finding in run.findings)


@pytest.fixture(scope="module", params=METHODS)
def library(request):
    return request.param


@pytest.fixture(scope="module")
def guided(opfuzz, library):
    return opfuzz("run", *MAGIC, *narrow(library), *seeded(CASES))


def test_the_report_has_each_librarys_method_and_each_operators_blocks(guided, library):
    assert guided.report["coverage"][library] == METHODS[library]
    assert all(row["blocks"] > 10 for row in guided.rows.values())


def test_guidance_finds_faults_behind_magic_numbers(guided):
    assert len(set(at_fault(guided))) >= 2


def test_without_guidance_they_are_not_found_and_blocks_are_still_counted(opfuzz):
    run = opfuzz("run", *MAGIC, "--disable", "guidance", *narrow(), *seeded(CASES))
    assert (run.status, run.findings) == (0, [])
    assert all(row["blocks"] > 10 for row in run.rows.values())


def test_a_word_that_only_the_code_holds_opens_an_operator(opfuzz):
    guided, blind = (
        opfuzz("run", "limit", *flags, *narrow("libnarrow_twin.so"), *seeded(1500))
        for flags in ([], ["--disable", "coverage"])
    )
    assert guided.acceptance("narrow::limit") > 0.5
    assert blind.acceptance("narrow::limit") == 0


def test_aten_is_covered_as_it_is_shipped(opfuzz, tmp_path):
    # With a corpus to fill, even a short run has coverage.
    few, many = (
        opfuzz("run", "aten::neg", "--corpus", tmp_path / str(cases), *seeded(cases))
        for cases in (1, 500)
    )
    assert many.report["coverage"]["libtorch_cpu.so"] == "breakpoints"
    assert many.rows["aten::neg"]["blocks"] > few.rows["aten::neg"]["blocks"] > 0


def test_coverage_can_be_turned_off(opfuzz):
    run = opfuzz("run", "increment", "--disable", "coverage", *narrow(), *seeded(500))
    assert (run.status, run.report["coverage"]) == (0, {})
    assert "blocks" not in run.rows["narrow::increment"]


@pytest.mark.parametrize("engine", [slow("rapidcheck"), "libfuzzer"])
def test_another_engine_is_guided_too(opfuzz, library, engine):
    run = opfuzz("run", "dequantize", "--engine", engine, *narrow(library), *seeded(CASES))
    if "built without libFuzzer" in run.stderr:
        pytest.skip("opfuzz was built without libFuzzer")
    assert at_fault(run) == ["narrow::dequantize"]
    assert run.rows["narrow::dequantize"]["blocks"] > 10


@pytest.mark.parametrize("cases", [1000, slow(20_000)])
def test_the_twin_has_no_finding(opfuzz, cases):
    run = opfuzz("run", *narrow("libnarrow_twin.so"), "--strict", *seeded(cases))
    assert (run.status, run.findings, run.report["advice"]) == (0, [], [])


@pytest.mark.slow
def test_guidance_finds_most_of_the_narrow_faults(opfuzz, library):
    guided, unguided = (
        set(at_fault(opfuzz("run", *flags, *narrow(library), *seeded(50_000))))
        for flags in ([], ["--disable", "guidance"])
    )
    assert len(guided) >= 7
    assert len(guided - unguided) >= 3

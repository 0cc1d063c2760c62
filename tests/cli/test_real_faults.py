"""The general generators on PyTorch itself."""

import shlex

import pytest
from harness import ROOT, case_text, check_repros, seeded, slow, vector

# A non-contiguous out= gets wrong values from all but fft_ihfftn, which may not write to it at all.
FAULTY_OPERATORS = [
    "gelu",
    "avg_pool3d",
    "adaptive_avg_pool3d",
    "im2col",
    "col2im",
    "narrow_copy",
    "slow_conv_transpose2d",
    "fft_ihfftn",
    "tril",
]
CONFIRMED_IN = ["2.4.1", "2.14.1"]
COMMON_OPERATORS = [
    "add",
    "mul",
    "div",
    "sin",
    "exp",
    "clamp",
    "sum",
    "softmax",
    "matmul",
    "cumsum",
]


@pytest.fixture(scope="module")
def run(opfuzz, version):
    if version not in CONFIRMED_IN:
        pytest.skip(f"the faults are not confirmed in PyTorch {version}")
    return opfuzz("run", *FAULTY_OPERATORS, "--no-known", *seeded(4000))


@pytest.fixture(scope="module")
def repros(run):
    return check_repros(run)


@pytest.mark.parametrize("operator", FAULTY_OPERATORS)
def test_a_real_fault_is_found_and_reproduces(run, repros, operator):
    features = [] if operator == "fft_ihfftn" else ["out:noncontiguous"]
    found = [
        finding["id"]
        for finding in run.findings + run.report["duplicates"]
        if finding["operator"] == f"aten::{operator}"
        and (finding["kind"], finding["variant"], finding["features"]) == ("wrong", "out", features)
    ]
    assert [repros[name] for name in found] == ["reproduced"]


def test_no_other_finding_is_a_false_alarm(repros):
    assert {name: verdict for name, verdict in repros.items() if verdict != "reproduced"} == {}


def test_common_operators_are_checked_in_every_variant(opfuzz):
    rows = opfuzz("run", *COMMON_OPERATORS, "--property", "variants", *seeded(500)).rows
    assert {name.removeprefix("aten::").split(".")[0] for name in rows} == set(COMMON_OPERATORS)
    for name, row in rows.items():
        assert row["properties"]["variants"]["held"] > 0, name
        assert [variant for variant, calls in row["variants"].items() if calls == 0] == [], name


@pytest.mark.parametrize("cases", [4000, slow(20000)])
def test_the_first_command_of_the_readme_shows_known_faults_and_passes(opfuzz, pinned, cases):
    lines = (ROOT / "README.md").read_text().splitlines()
    words = shlex.split(next(line for line in lines if line.startswith("scripts/opfuzz ")))[1:]
    words[words.index("--cases") + 1] = cases
    first = opfuzz(*words)
    assert first.status == 0
    assert len(first.findings) >= 5
    assert all(finding["known"] for finding in first.findings)


@pytest.mark.slow
@pytest.mark.parametrize(
    "operators", [COMMON_OPERATORS, FAULTY_OPERATORS], ids=["common", "faulty"]
)
def test_the_faults_of_the_operators_in_these_tests_are_all_known(opfuzz, pinned, operators):
    run = opfuzz("run", *operators, *seeded(4000))
    assert [finding["title"] for finding in run.findings if not finding["known"]] == []


def test_private_operators_and_then_signs_of_zero_are_listed_last(opfuzz, pinned, write):
    zero = '{ dtype = "float64", shape = [1], values = [0.0] }'
    one = '{ dtype = "float64", shape = [1], values = [1.0] }'
    cases = [
        write("a.toml", case_text("aten::hardsigmoid_backward", grad_output=one, self=zero)),
        write("b.toml", case_text("aten::special_ndtr", self=vector(-6.0))),
        write("c.toml", case_text("aten::sum", self=zero, dtype='"complex128"')),
        write("d.toml", case_text("aten::pow.Tensor_Scalar", self=vector(-0.0), exponent=0.5)),
    ]
    replay = opfuzz("replay", *cases, "--no-known")
    assert [(finding["operator"], finding["kind"]) for finding in replay.findings] == [
        ("aten::special_ndtr", "wrong"),
        ("aten::sum", "gradient_error"),
        ("aten::hardsigmoid_backward", "wrong"),
        ("aten::pow.Tensor_Scalar", "special_value"),
    ]


@pytest.mark.parametrize("faults", ["[g-i]*", slow("*")])
def test_shipped_findings_that_still_fail_do_so_in_plain_python(opfuzz, pinned, faults):
    replay = opfuzz("replay", *(ROOT / "corpus" / "known" / "torch").glob(faults))
    assert replay.status == 0
    assert len(replay.findings) >= len(FAULTY_OPERATORS)
    assert set(check_repros(replay).values()) == {"reproduced"}


@pytest.mark.slow
def test_a_run_over_all_of_aten_ends_with_a_report(opfuzz):
    run = opfuzz("run", "--no-known", "--seed", 1, "--time", "40s")
    assert run.report["errors"] == []
    assert run.status in (0, 1)
    assert len(run.rows) > 1000

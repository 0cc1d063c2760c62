"""The general generators on PyTorch itself."""

import pytest
from harness import check_repros, seeded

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
def run(opfuzz):
    version = opfuzz("run", "sin", *seeded(1)).report["versions"]["torch"]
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
        for finding in run.findings_of(f"aten::{operator}")
        if (finding["kind"], finding["variant"], finding["features"]) == ("wrong", "out", features)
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


@pytest.mark.slow
def test_a_run_over_all_of_aten_ends_with_a_report(opfuzz):
    run = opfuzz("run", "--no-known", "--seed", 1, "--time", "40s")
    assert run.report["errors"] == []
    assert run.status in (0, 1)
    assert len(run.rows) > 1000

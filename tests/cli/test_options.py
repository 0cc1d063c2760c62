"""Options that choose what is checked, and the exit status."""

import pytest
from harness import TWIN, check_repros, planted, seeded


def test_no_finding_exits_0(opfuzz):
    assert opfuzz("run", "leaky", "--load", TWIN, *seeded(100)).status == 0


def test_a_new_finding_exits_1(opfuzz):
    assert opfuzz("run", "leaky", *planted()).status == 1


def test_nothing_checked_is_no_pass(opfuzz):
    run = opfuzz("run", "refuse_all", *planted())
    assert run.status == 2
    assert "nothing was checked" in run.stderr
    assert "no tensor will do" in run.stdout


def test_only_skips_are_no_pass_either(opfuzz):
    assert opfuzz("run", "negate", "--property", "variants", *planted()).status == 2


def test_strict_fails_a_run_in_which_an_operator_accepts_nothing(opfuzz):
    arguments = ["run", "leaky", "refuse_all", "--load", TWIN, *seeded(100)]
    assert opfuzz(*arguments).status == 0
    assert opfuzz(*arguments, "--strict").status == 1


def test_property_chooses_the_checks(opfuzz):
    run = opfuzz("run", "negate", "densify", "--property", "layout,crash", *planted())
    assert [finding["operator"] for finding in run.findings] == ["planted::negate"]
    assert run.rows["planted::densify"]["properties"].keys() == {"layout", "crash"}


@pytest.mark.parametrize(("dtype", "accepted"), [("complex64", 200), ("float32,int64", 0)])
def test_dtype_chooses_the_dtypes(opfuzz, dtype, accepted):
    run = opfuzz("run", "imaginary", "--dtype", dtype, "--load", TWIN, *seeded(200))
    assert run.rows["planted::imaginary"]["accepted"] == accepted


def test_max_elements_bounds_the_tensors(opfuzz):
    # The fault needs a 2x2 matrix to show.
    run = opfuzz("run", "negate", "--max-elements", 3, *planted(2000))
    assert (run.status, run.findings) == (0, [])
    assert 0 < run.rows["planted::negate"]["elements"] <= 3 * 2000


def test_time_ends_a_run_with_no_limit_on_cases(opfuzz):
    run = opfuzz("run", "leaky", "--load", TWIN, "--time", "3s")
    assert run.report["wall_seconds"] >= 2
    assert not run.report["interrupted"]


def test_faults_show_through_the_copy_to_a_device(opfuzz):
    operators = ["leaky", "negate", "halve", "magnitude", "set_ones_"]
    on_host = opfuzz("run", *operators, *planted())
    copied = opfuzz("run", *operators, "--device", "cpu:0", *planted())
    assert len(copied.ids) == len(operators)
    assert copied.ids == on_host.ids
    assert all('device = "cpu:0"' in copied.read(finding, "case") for finding in copied.findings)
    assert set(check_repros(copied).values()) == {"reproduced"}


def test_the_copy_to_a_device_raises_no_false_alarm(opfuzz):
    run = opfuzz("run", "--load", TWIN, "--device", "cpu:0", *seeded(300))
    assert (run.status, run.findings) == (0, [])


def test_cuda_runs_or_is_refused_with_a_reason(opfuzz):
    import torch  # noqa: PLC0415

    run = opfuzz("run", "neg", "--device", "cuda", *seeded(50))
    if torch.cuda.is_available():
        assert run.rows["aten::neg"]["checked"] > 0
    else:
        assert run.status == 2
        assert run.stderr.partition('cannot use the device "cuda": ')[2].strip()

"""With no rules, opfuzz finds an extension's valid inputs, and the faults behind its checks."""

import pytest
from harness import ENGINE, ENGINE_TWIN, check_repros, contents, seeded, slow

# operator: kind, variant at fault, words of the title. tests/planted/inference*.cc describe each.
FAULTS = {
    "silu_and_mul": ("wrong", "functional", "input is not contiguous"),
    "fused_add_rms_norm": ("wrong", "functional", "residual is not contiguous"),
    "rotary_embedding": ("wrong", "functional", "key is not contiguous"),
    "reshape_and_cache": ("wrong", "functional", "is not contiguous"),
    "paged_attention": ("wrong", "functional", "memory that is no input"),
    "scaled_int8_quant": ("wrong", "functional", "writes outside out"),
    "apply_rope": ("wrong", "inplace", "in-place differs"),
    "linear_fp16": ("wrong", "functional", "bias is not contiguous"),
    "bias_act": ("wrong", "out", "out= differs"),
    "segment_pool": ("wrong", "functional", "memory that is no input"),
    "nucleus_size": ("changes_input", "functional", "changes probs"),
    "mix_experts": ("wrong", "functional", "experts is not contiguous"),
    "window_max_backward": ("wrong", "functional", "memory that is no input"),
    "gelu_quick": ("wrong", "functional", "writes outside out"),
    "gelu_and_mul": ("changes_input", "functional", "changes input"),
    "dequantize_rows": ("wrong", "functional", "memory that is no input"),
    "add_residual": ("wrong", "inplace", "in-place differs"),
}
# operator: the argument that it runs off the end of
UNCHECKED = {
    "scale_channels": "weight",
    "gelu_quick": "out",
    "gelu_and_mul": "input",
    "embedding_lookup": "table",
    "dequantize_rows": "scales",
    "add_residual": "residual",
}
# These take tens of thousands of cases to accept one.
HARDEST = ["paged_attention", "segment_pool"]
# These fail on most cases, and a case that fails takes far longer.
COSTLY = ["apply_rope", "bias_act", "add_residual", "reshape_and_cache"]
QUICK = [operator for operator in FAULTS if operator not in HARDEST + COSTLY]


@pytest.fixture(scope="module")
def quick_run(opfuzz):
    return opfuzz("run", *QUICK, "--load", ENGINE, *seeded(4000))


@pytest.fixture(scope="module")
def costly_run(opfuzz):
    return opfuzz("run", *COSTLY, "--load", ENGINE, *seeded(5000))


@pytest.fixture(scope="module")
def hardest_run(opfuzz):
    return opfuzz("run", *HARDEST, "--load", ENGINE, *seeded(60_000))


@pytest.fixture(scope="module")
def twin_run(opfuzz):
    return opfuzz("run", "--load", ENGINE_TWIN, *seeded(3000))


@pytest.fixture(scope="module")
def long_twin_run(opfuzz):
    return opfuzz("run", "--load", ENGINE_TWIN, *seeded(30_000, seed=2))


@pytest.mark.parametrize(
    ("operator", "name"),
    [(operator, "quick_run") for operator in QUICK]
    + [slow(operator, "costly_run") for operator in COSTLY]
    + [slow(operator, "hardest_run") for operator in HARDEST],
)
def test_a_fault_is_found_with_no_rule(request, operator, name):
    run = request.getfixturevalue(name)
    kind, variant, words = FAULTS[operator]
    found = run.findings_of(f"engine::{operator}")
    assert any(
        (finding["kind"], finding["variant"]) == (kind, variant) and words in finding["title"]
        for finding in found
    ), [finding["title"] for finding in found]


def test_a_fault_is_not_taken_for_a_missing_check(quick_run):
    lacking = [f["operator"] for f in quick_run.findings if f["kind"] == "missing_check"]
    assert sorted(lacking) == sorted(f"engine::{name}" for name in QUICK if name in UNCHECKED)


@pytest.mark.parametrize("name", ["quick_run", "twin_run", slow("costly_run"), slow("hardest_run")])
def test_each_repro_shows_its_fault(request, name):
    run = request.getfixturevalue(name)
    assert check_repros(run) == dict.fromkeys(run.ids, "reproduced")


def test_replay_gives_the_same_findings_with_no_lesson(opfuzz, twin_run):
    replay = opfuzz("replay", twin_run.out / "findings", "--load", ENGINE_TWIN)
    assert (replay.status, replay.ids) == (1, twin_run.ids)


def test_the_faults_are_found_on_inputs_that_the_twin_handles(opfuzz, quick_run):
    cases = [quick_run.out / f["case"] for f in quick_run.findings if f["kind"] != "missing_check"]
    replay = opfuzz("replay", *cases, "--load", ENGINE_TWIN)
    assert (replay.status, replay.findings) == (0, [])
    assert [name for name in replay.rows if replay.acceptance(name) < 1] == []


def test_most_cases_are_accepted_in_the_end(twin_run):
    names = twin_run.rows.keys() - {f"engine::{name}" for name in HARDEST}
    assert len(names) > 20
    assert [name for name in names if twin_run.acceptance(name) < 0.3] == []
    assert sum(map(twin_run.acceptance, names)) > 0.7 * len(names)


def test_the_cases_of_learned_rules_are_nearly_all_accepted(twin_run):
    taught = [row for row in twin_run.rows.values() if row["learned_rules"] > 0]
    assert len(taught) > 15
    for row in taught:
        cases = row["origins"]["learned"]
        assert cases["accepted"] > 0.8 * cases["tried"], row["name"]
        assert row["probes"] > 0


def test_a_backward_operator_gets_its_inputs_from_the_forward_one(twin_run):
    row = twin_run.rows["engine::window_max_backward"]
    assert row["origins"]["chains"]["accepted"] > row["tried"] / 3


@pytest.mark.parametrize("name", ["twin_run", slow("long_twin_run")])
def test_the_twin_has_one_finding_for_each_missing_check_and_no_other(request, name):
    run = request.getfixturevalue(name)
    found = [(finding["operator"], finding["kind"]) for finding in run.findings]
    assert sorted(found) == sorted((f"engine::{name}", "missing_check") for name in UNCHECKED)
    assert (run.status, run.report["advice"], run.report["errors"]) == (1, [], [])
    assert [row["name"] for row in run.rows.values() if "stopped" in row] == []


@pytest.mark.parametrize("operator", UNCHECKED)
def test_a_missing_check_names_the_argument(twin_run, operator):
    (finding,) = twin_run.findings_of(f"engine::{operator}")
    assert UNCHECKED[operator] in finding["title"].partition(" when ")[2].split()


def test_a_known_missing_check_hides_no_fault_on_valid_inputs(opfuzz, twin_run):
    arguments = ["gelu_and_mul", "embedding_lookup", "--known", twin_run.out, *seeded(1500, seed=2)]
    twin = opfuzz("run", *arguments, "--load", ENGINE_TWIN)
    assert (twin.status, [finding["known"] for finding in twin.findings]) == (0, [True, True])
    faulty = opfuzz("run", *arguments, "--load", ENGINE)
    assert [f["kind"] for f in faulty.findings if not f["known"]] == ["changes_input"]
    assert faulty.status == 1


def test_types_alone_do_not_open_the_hard_operators(opfuzz):
    hard = ["reshape_and_cache", "apply_rope", "masked_softmax", "rotary_embedding"]
    run = opfuzz("run", *hard, "--disable", "learning", "--load", ENGINE_TWIN, *seeded(3000))
    for name, row in run.rows.items():
        assert (row["origins"].keys(), row["learned_rules"], row["probes"]) == ({"types"}, 0, 0)
        assert run.acceptance(name) < 0.02


@pytest.mark.slow
def test_learning_opens_an_operator_of_aten_without_its_shipped_rule(opfuzz):
    run = opfuzz("run", "aten::addbmm", "--disable", "rules", *seeded(6000))
    assert "rules" not in run.rows["aten::addbmm"]["origins"]
    assert run.acceptance("aten::addbmm") > 0.3


def test_a_seed_fixes_the_findings_and_the_lessons_for_any_number_of_jobs(opfuzz, tmp_path):
    operators = ["silu_and_mul", "gelu_and_mul", "window_max"]
    arguments = ["run", *operators, "--load", ENGINE, *seeded(1500)]
    one, three = (opfuzz(*arguments, "--jobs", n, "--corpus", tmp_path / str(n)) for n in (1, 3))
    assert len(one.findings) >= 3
    assert one.findings == three.findings
    assert one.counts == three.counts
    assert contents(tmp_path / "1") == contents(tmp_path / "3") != {}

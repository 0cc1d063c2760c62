"""Findings that one fix would probably cure are listed under one of them, and none is lost."""

import tomllib

import pytest
from harness import case_text, planted, seeded, vector
from reports import finding, report, row, write_run

SITE = 'INTERNAL ASSERT FAILED at "Loss.cpp":{}, please report a bug'
ASSERTION = {"kind": "assertion", "symptom": "assertion", "variant": "functional", "features": []}

ERROR = ASSERTION | {"kind": "gradient_error", "symptom": "gradient_error"}


def aten(name, suffix="", **fields):
    return finding(
        name + suffix, f"aten::{name}", **{"family": f"aten::{name}", "symptom": "values"} | fields
    )


def merged(opfuzz, folder, *findings):
    rows = [row(name) for name in sorted({each["operator"] for each in findings})]
    run = write_run(folder / "run", rows, findings, command="run")
    return report(opfuzz, run, "--out", "opfuzz-report")


@pytest.mark.parametrize(
    ("lead", "other"),
    [
        (aten("mm"), aten("linear", through=["aten::mm"])),
        (aten("sin"), aten("_foreach_sin")),
        (aten("max_pool2d"), aten("max_pool3d")),
        (aten("cummax"), aten("cummin")),
        (
            aten("kl_div", detail=SITE.format(7), **ASSERTION),
            aten("mse_loss", detail=SITE.format(7), **ASSERTION),
        ),
        (aten("_softmax"), aten("_log_softmax_backward_data")),
        (
            aten("sum", detail="raises: it has 2 dimensions", **ERROR),
            aten("prod", detail="raises: it has 3 dimensions", **ERROR),
        ),
        (aten("_stack"), aten("_stack", "-meta", kind="meta", symptom="meta_result")),
        (
            aten("cumprod", **ERROR | {"kind": "gradient", "symptom": "gradient"}),
            aten("cumprod", "-error", **ERROR),
        ),
    ],
    ids=[
        *("caller", "foreach", "rank", "min and max", "assertion", "backward", "error"),
        *("private", "wrong or raises"),
    ],
)
def test_a_duplicate_is_listed_under_its_lead(any_opfuzz, tmp_path, lead, other):
    run = merged(any_opfuzz, tmp_path, other, lead)
    (first,), (duplicate,) = run.findings, run.report["duplicates"]
    assert {first["id"], duplicate["id"]} == {lead["id"], other["id"]}
    assert (run.status, duplicate["duplicate_of"]) == (1, first["id"])
    assert "through" not in first
    assert run.read(duplicate, "repro").startswith(f"# {duplicate['id']}")
    assert "1 new finding, 1 duplicate" in run.stdout
    for name in ("report.md", "report.html", "junit.xml"):
        assert duplicate["id"] in (run.out / name).read_text()


@pytest.mark.parametrize(
    "pair",
    [
        (aten("gelu"), aten("silu")),
        (aten("avg_pool3d"), aten("adaptive_avg_pool3d")),
        (aten("max_pool2d"), aten("max_pool3d", device="cuda")),
        (aten("mm", known=True), aten("linear", through=["aten::mm"])),
        (finding("pool2d", "lib::pool2d"), finding("pool3d", "lib::pool3d")),
        (
            aten("kl_div", detail=SITE.format(7), **ASSERTION),
            aten("mse_loss", detail=SITE.format(8), **ASSERTION),
        ),
    ],
    ids=["other names", "a longer name", "devices", "a known one", "a user's", "two assertions"],
)
def test_findings_with_no_sign_of_one_cause_stay_apart(any_opfuzz, tmp_path, pair):
    run = merged(any_opfuzz, tmp_path, *pair)
    assert (len(run.findings), run.report["duplicates"]) == (2, [])


def test_a_failure_is_traced_to_the_operator_that_it_calls(opfuzz, pinned):
    run = opfuzz("run", "mean", "sum", "--property", "gradient", "--no-known", *seeded(1500))
    traced = [each for each in run.report["duplicates"] if each["family"] == "aten::mean"]
    assert [each["through"] for each in traced] == [["aten::sum"]]
    assert traced[0]["duplicate_of"] in [each["id"] for each in run.findings if "sum" in each["id"]]


def test_in_place_forms_with_a_generated_meta_kernel_are_one_cause(opfuzz, pinned):
    run = opfuzz("run", "masked_fill", "put", "--property", "meta", "--no-known", *seeded(1500))
    (lead,) = [each for each in run.findings if each["kind"] == "meta_accepts"]
    duplicates = [each for each in run.report["duplicates"] if each["duplicate_of"] == lead["id"]]
    assert {each["family"] for each in [lead, *duplicates]} == {"aten::masked_fill", "aten::put"}


def test_a_replay_answers_for_each_case(opfuzz, write, pinned):
    texts = [
        case_text(f"aten::{name}", self=vector(1.0), dtype='"complex64"')
        for name in ("sum", "mean")
    ]
    replay = opfuzz("replay", *(write(f"{i}.toml", t) for i, t in enumerate(texts)), "--no-known")
    assert (len(replay.findings), replay.report["duplicates"]) == (2, [])


def test_known_findings_of_one_fault_are_listed_as_one(opfuzz, tmp_path):
    found = opfuzz("run", "twice_wrong", *planted())
    options = "--known", tmp_path / "known"
    opfuzz("corpus", "accept", found.out, "--reason", "r", "--fault", "one cause", *options)
    for path in (tmp_path / "known").iterdir():
        assert tomllib.loads(path.read_text())["finding"]["fault"] == "one cause"
    again = opfuzz("run", "twice_wrong", *planted(), *options)
    assert (again.status, len(again.findings), len(again.report["duplicates"])) == (0, 1, 1)
    assert again.findings[0]["fault"] == "one cause"

"""Known findings are listed, and do not fail a run."""

import pytest
from harness import FAULTY, ROOT, TWIN, case_text, planted, seeded, vector


@pytest.fixture(scope="module")
def first_run(opfuzz):
    run = opfuzz("run", "twice_wrong", "first", *planted())
    assert len(run.findings_of("planted::twice_wrong")) == 2
    return run


def known_by_id(run):
    return {finding["id"]: finding["known"] for finding in run.findings}


def test_known_findings_are_listed_and_pass(opfuzz, first_run):
    run = opfuzz("run", "twice_wrong", "first", "--known", first_run.out, *planted(seed=2))
    assert known_by_id(run) == dict.fromkeys(first_run.ids, True)
    assert run.status == 0
    assert "[known]" in run.stdout


@pytest.mark.parametrize("which", [0, 1])
def test_a_known_finding_hides_only_its_own_fault(opfuzz, first_run, which):
    both = first_run.findings_of("planted::twice_wrong")
    run = opfuzz("run", "twice_wrong", "--known", first_run.out / both[which]["case"], *planted())
    assert known_by_id(run) == {both[which]["id"]: True, both[1 - which]["id"]: False}
    assert run.status == 1


def test_a_known_crash_is_avoided(opfuzz, first_run):
    run = opfuzz("run", "first", "--known", first_run.out, *planted())
    crash = run.rows["planted::first"]["properties"]["crash"]
    assert crash["failed"] == 0
    assert sum(crash["skipped"].values()) > 0


def test_a_known_finding_that_is_fixed_is_named(opfuzz, first_run):
    known = ["--known", first_run.out]
    run = opfuzz("run", "twice_wrong", "first", *known, "--load", TWIN, *seeded(50))
    assert (run.status, run.findings) == (0, [])
    assert run.report["no_longer_failing"] == first_run.ids


def test_replay_knows_them_too(opfuzz, first_run):
    replay = opfuzz("replay", first_run.out, "--known", first_run.out, "--load", FAULTY)
    assert (replay.status, known_by_id(replay)) == (0, dict.fromkeys(first_run.ids, True))


def test_no_known_makes_a_shipped_finding_new(opfuzz):
    shipped = opfuzz("run", "gelu", *seeded(500))
    known = {name for name, is_known in known_by_id(shipped).items() if is_known}
    if not known:
        pytest.skip("no shipped finding of gelu fails in this PyTorch")
    run = opfuzz("run", "gelu", "--no-known", *seeded(500))
    assert run.status == 1
    assert known & set(run.ids)
    assert not any(known_by_id(run).values())


def test_a_case_with_no_finding_table_cannot_be_known(opfuzz, write):
    path = write("plain.toml", case_text("planted::leaky", self=vector(-1)))
    run = opfuzz("run", "leaky", "--known", path, *planted())
    assert run.status == 2
    assert f"{path}:2: " in run.stderr


def finding_with(run, feature):
    (finding,) = (f for f in run.findings_of("planted::twice_wrong") if f["features"] == feature)
    return finding


def test_a_known_finding_whose_case_passes_hides_nothing(opfuzz, first_run, write):
    finding = finding_with(first_run, ["self:offset"])
    stale = write("stale.toml", first_run.read(finding, "case").replace("offset = 1", "offset = 0"))
    run = opfuzz("run", "twice_wrong", "--known", stale, *planted())
    assert run.report["no_longer_failing"] == [finding["id"]]
    assert known_by_id(run)[finding["id"]] is False


def test_a_replay_looks_behind_a_known_fault(opfuzz, first_run, write):
    known = finding_with(first_run, ["self:offset"])
    tensor = '{ dtype = "float32", shape = [2], offset = 1, values = [2, 6] }'
    both = write("both.toml", case_text("planted::twice_wrong", self=tensor))
    replay = opfuzz("replay", both, "--known", first_run.out / known["case"], "--load", FAULTY)
    assert known_by_id(replay) == {known["id"]: True, finding_with(first_run, [])["id"]: False}


def test_a_known_finding_does_not_count_as_a_check(opfuzz, first_run):
    run = opfuzz("run", "twice_wrong", "--known", first_run.out, "--dtype", "bool", *planted(50))
    assert run.status == 2
    assert "nothing was checked" in run.stderr


def test_a_misspelt_family_is_named_and_hides_nothing(opfuzz, first_run, write):
    text = first_run.read(finding_with(first_run, []), "case")
    path = write("known.toml", text.replace('family = "planted', 'family = "Planted'))
    run = opfuzz("run", "twice_wrong", "--known", path, *planted(200))
    assert not any(known_by_id(run).values())
    (problem,) = run.report["skipped_cases"]
    assert f"{path}: its family must be planted::twice_wrong" in problem


def test_a_misspelt_kind_is_refused(opfuzz, first_run, write):
    text = first_run.read(finding_with(first_run, []), "case")
    path = write("known.toml", text.replace('kind = "wrong"', 'kind = "wrnog"'))
    run = opfuzz("run", "twice_wrong", "--known", path, *planted())
    assert run.status == 2
    assert "did you mean wrong?" in run.stderr


def test_a_run_over_many_operators_tells_which_known_cases_still_fail(opfuzz, tmp_path):
    """There they are run many to a process."""
    first = opfuzz("run", "gelu", "tril", "--no-known", "--property", "layout", *seeded(500))
    if len(first.findings) < 2:
        pytest.skip("gelu and tril do not both fail in this PyTorch")
    fixed, *others = first.findings
    for finding in others:
        (tmp_path / f"{finding['id']}.toml").write_text(first.read(finding, "case"))
    table = first.read(fixed, "case").partition("[finding]")
    passing = case_text(
        fixed["operator"], self='{ dtype = "float32", shape = [1, 1], values = [1] }'
    )
    (tmp_path / "fixed.toml").write_text(passing + table[1] + table[2])

    many = ["gelu", "tril", "bitwise_*", "logical_*", "is*", "a*h", "g[et]", "l[et]"]
    run = opfuzz("run", *many, "--known", tmp_path, "--time", "12s", "--max-elements", 64)
    assert len(run.rows) >= 50
    assert run.report["no_longer_failing"] == [fixed["id"]]
    listed = {each["id"]: each for each in run.findings + run.report["duplicates"]}
    for finding in others:
        assert listed[finding["id"]]["known"]
        assert listed[finding["id"]]["title"] == finding["title"]


def test_a_timed_run_does_not_wait_out_a_known_hang(opfuzz):
    (path,) = (ROOT / "corpus" / "known").rglob("choose_qparams_optimized-hang*.toml")
    known = ["--known", path, "--timeout", "60s"]
    run = opfuzz("run", "choose_qparams_optimized", *known, "--time", "4s")
    if run.report["no_longer_failing"]:
        pytest.skip("it does not hang in this PyTorch")
    assert known_by_id(run)[path.stem]

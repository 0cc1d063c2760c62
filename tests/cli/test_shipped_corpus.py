"""corpus/ is a regression suite: its seeds pass, and its known findings are sound."""

import platform
import sys
import tomllib

import pytest
from harness import ROOT, execute, seeded, slow

SEEDS = ROOT / "corpus" / "seeds"
KNOWN = ROOT / "corpus" / "known"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="they were chosen on x86-64")
@pytest.mark.parametrize("kernels", [None, slow("default")])
def test_the_seeds_run_and_show_nothing_new(opfuzz, monkeypatch, kernels):
    if kernels:
        monkeypatch.setenv("ATEN_CPU_CAPABILITY", kernels)
    replay = opfuzz("replay", SEEDS)
    assert (replay.status, replay.report["skipped_cases"]) == (0, {})
    assert (
        sum(row["checked"] for row in replay.rows.values())
        == len(list(SEEDS.rglob("*.toml")))
        > 100
    )


def test_each_known_finding_is_described_and_lies_in_the_folder_of_its_fault():
    paths = list(KNOWN.rglob("*.toml"))
    assert len({path.name for path in paths}) == len(paths) > 100
    reasons = {}
    for path in paths:
        table = tomllib.loads(path.read_text())["finding"]
        assert all(table.get(key) for key in ("reason", "versions", "severity")), path
        assert table["fault"].endswith(path.parent.name), path
        assert reasons.setdefault(path.parent, table["reason"]) == table["reason"], path


def test_the_page_of_faults_is_up_to_date():
    check = execute(sys.executable, ROOT / "scripts" / "catalogue.py", "check")
    assert (check.returncode, check.stderr) == (0, "")


@pytest.mark.parametrize("faults", ["torch/[g-i]*", slow("torch/*"), slow("eigen/*")])
def test_each_known_finding_still_fails_as_known_or_is_pointed_out(opfuzz, faults):
    paths = list(KNOWN.glob(f"{faults}/*.toml"))
    replay = opfuzz("replay", *paths)
    saved = replay.report["replay"]["saved_findings"]
    assert (replay.report["errors"], len(saved)) == ([], len(paths))
    is_known = {finding["id"]: finding["known"] for finding in replay.findings}
    for row in saved:
        if row["status"] == "still_fails":
            assert any(is_known[name] for name in row["now"]), row
        elif row["status"] != "not_checked":
            # A stray access is a crash on one heap and a wrong value on another.
            is_another_known = any(is_known[name] for name in row["now"])
            assert is_another_known or row["id"] in replay.report["no_longer_failing"], row


def test_with_no_known_nothing_shipped_is_a_seed(opfuzz):
    run = opfuzz("run", "gelu", "relu", "--no-known", *seeded(1))
    assert all("corpus" not in row["origins"] and row["tried"] == 1 for row in run.rows.values())
    assert not any(finding["known"] for finding in run.findings)

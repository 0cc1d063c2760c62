"""--rules, from the file to the findings. tests/unit has the notation."""

import shlex
import tomllib

import pytest
from harness import (
    ENGINE,
    ENGINE_TWIN,
    FAULTY,
    TWIN,
    case_text,
    check_repros,
    parse_listing,
    planted,
    seeded,
    vector,
)

OFF_RULE = "the case breaks the operator's rules"

ENGINE_RULES = """
[[rule]]
operators = "engine::paged_attention"
"query|out" = "float32[seqs, group*kv_heads, size]"
"key_cache|value_cache" = "float32[blocks, kv_heads, block_size, size]"
block_tables = "int32[seqs, width] in 0..<blocks"
seq_lens = "int32[seqs] in 0..width*block_size"
alibi_slopes = "float32[group*kv_heads] or none"
scale = "0.1..1.0"
block_size = "1..4"
where = "kv_heads >= 1"

[[rule]]
operators = "segment_pool"
values = "float32[rows, width]"
offsets = "int32[n + 1] boundaries in 0..rows"
weights = "float32[n]"
combiner = "total|average|sqrtn"
where = "n >= 1"

[[rule]]
operators = "scale_channels"
input = "float32|bfloat16[*batch, n]"
weight = "input.dtype[n]"

[[rule]]
operators = "masked_softmax"
scores = "float32[batch, n] in -5..5"
lengths = "int32[batch] in 1..n"

[[chain]]
operators = "nucleus_size"
from = "masked_softmax"
probs = "result"
top_p = 0.5
"""
RULED = ["paged_attention", "segment_pool", "scale_channels", "masked_softmax"]

PLANTED_RULES = """
[[rule]]
operators = "planted::negate"
self = "float32[m, n] in 10..20"
where = ["m >= 3", "n in 5|7"]

[[rule]]
operators = "planted::first"
self = "float32[n]"
where = "n >= 1"

[[rule]]
operators = "planted::columns"
self = "float32[_, _]"
refuse_others = true

[[exception]]
operators = ["planted::imaginary", "planted::leaky"]
waive = ["layout", "variants"]
reason = "that is how we like it"
"""

TRIPLE = '[[variants]]\noperator = "planted::triple"\n'
VARIANTS = {
    "inplace": 'inplace = "planted::triple_here"\n',
    "out": 'out = "planted::triple_into"\n',
    "alias:thrice": 'aliases = ["planted::thrice"]\n',
}


@pytest.fixture(scope="module")
def engine_rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "engine.toml"
    path.write_text(ENGINE_RULES)
    return path


@pytest.fixture(scope="module")
def planted_rules(tmp_path_factory):
    """Under a name that a shell needs quoted."""
    path = tmp_path_factory.mktemp("rules") / "my rules.toml"
    path.write_text(PLANTED_RULES + TRIPLE + "".join(VARIANTS.values()))
    return path


@pytest.fixture(scope="module")
def engine_run(opfuzz, engine_rules):
    arguments = ["--load", ENGINE_TWIN, "--rules", engine_rules, *seeded(1000)]
    return opfuzz("run", *RULED, "nucleus_size", *arguments)


@pytest.fixture(scope="module")
def run(opfuzz, planted_rules):
    operators = ["negate", "first", "columns", "imaginary", "leaky"]
    return opfuzz("run", *operators, "--rules", planted_rules, *planted())


@pytest.fixture(scope="module")
def variant_runs(opfuzz, tmp_path_factory):
    runs = {}
    for variant, line in VARIANTS.items():
        path = tmp_path_factory.mktemp("rules") / "variants.toml"
        path.write_text(TRIPLE + line)
        runs[variant] = opfuzz("run", "triple", "--rules", path, *planted(300))
    return runs


@pytest.mark.parametrize("operator", RULED)
def test_every_input_keeps_the_rule(engine_run, operator):
    row = engine_run.rows[f"engine::{operator}"]
    assert row["accepted"] == row["tried"] == 1000
    assert row["origins"].keys() <= {"rules", "mutation"}
    assert row["origins"]["rules"]["tried"] > 300
    assert row["properties"]["layout"]["held"] > 100
    assert row["learned_rules"] == 0


def test_an_operator_needs_no_check_on_what_its_rule_excludes(engine_run, run):
    assert (engine_run.status, engine_run.findings) == (0, [])
    assert run.findings_of("planted::first") == []
    assert run.acceptance("planted::first") == 1


def test_a_chain_gives_every_input(engine_run):
    origins = engine_run.rows["engine::nucleus_size"]["origins"]
    assert origins == {"chains": {"tried": 1000, "accepted": 1000}}


def test_faults_behind_a_rule_and_a_chain_are_found_and_replay_without_them(opfuzz, engine_rules):
    operators = ["segment_pool", "nucleus_size"]
    run = opfuzz("run", *operators, "--load", ENGINE, "--rules", engine_rules, *seeded(200))
    assert sorted(f["operator"] for f in run.findings) == sorted(f"engine::{o}" for o in operators)
    assert opfuzz("replay", run.out, "--load", ENGINE).ids == run.ids


def test_a_finding_is_shrunk_as_far_as_the_rule_allows(run):
    (finding,) = run.findings_of("planted::negate")
    tensor = tomllib.loads(run.read(finding, "case"))["arguments"]["self"]
    assert tensor["shape"] in ([3, 5], [3, 7])
    assert all(10 <= value <= 20 for value in tensor.get("values") or tensor["pattern"])


def test_the_replay_line_carries_the_rules(opfuzz, run, planted_rules):
    (finding,) = run.findings_of("planted::columns")
    (line,) = (line for line in run.stdout.splitlines() if finding["id"] in line)
    _, _, command, folder, *flags = shlex.split(line)
    assert flags[-2:] == ["--rules", str(planted_rules)]
    assert opfuzz(command, run.out.parent / folder, *flags).ids == [finding["id"]]


def test_replaying_a_case_that_breaks_the_rule_is_a_skip(opfuzz, planted_rules, write):
    cases = [
        write("crashes.toml", case_text("planted::first", self=vector())),
        write("valid.toml", case_text("planted::first", self=vector(1))),
    ]
    replay = opfuzz("replay", *cases, "--load", FAULTY, "--rules", planted_rules)
    crash = replay.rows["planted::first"]["properties"]["crash"]
    assert (replay.status, crash["held"], crash["skipped"]) == (0, 1, {OFF_RULE: 1})


def test_refuse_others_fails_an_operator_that_checks_nothing(run):
    found = [f for f in run.findings_of("planted::columns") if f["kind"] == "breaks_rule"]
    assert len(found) == 1
    assert "self" in found[0]["title"] + found[0]["detail"]


def test_refuse_others_holds_on_an_operator_that_checks(opfuzz, write):
    text = """
        [[rule]]
        operators = "pack_int4"
        codes = "uint8[_, 8*_] in 0..15"
        refuse_others = true
    """
    rules = write("rules.toml", text)
    run = opfuzz("run", "pack_int4", "--load", ENGINE_TWIN, "--rules", rules, *seeded(2000))
    assert (run.status, run.findings) == (0, [])
    assert len(run.rows["engine::pack_int4"]["refusals"]) >= 2
    assert run.acceptance("engine::pack_int4") > 0.8


@pytest.mark.parametrize(("operator", "waived"), [("imaginary", "layout"), ("leaky", "variants")])
def test_a_waived_property_is_skipped_under_its_reason(run, operator, waived):
    row = run.rows[f"planted::{operator}"]
    assert run.findings_of(row["name"]) == []
    verdicts = row["properties"][waived]
    assert verdicts["held"] == verdicts["failed"] == 0
    assert verdicts["skipped"]["that is how we like it"] > row["accepted"] / 2
    assert row["properties"]["crash"]["held"] > 0
    assert f"{waived}: that is how we like it" in run.stdout


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_declared_variant_is_held_against_its_operator(variant_runs, variant):
    (finding,) = variant_runs[variant].findings
    assert (finding["operator"], finding["property"]) == ("planted::triple", "variants")
    assert finding["variant"].startswith(variant)
    assert finding["features"] == []


def test_declared_variants_that_agree_hold(opfuzz, planted_rules):
    run = opfuzz("run", "triple", "--load", TWIN, "--rules", planted_rules, *seeded(1500))
    assert (run.status, run.findings, run.report["advice"]) == (0, [], [])
    calls = run.rows["planted::triple"]["variants"]
    assert all(calls[label] > 500 for label in VARIANTS)


def test_each_repro_shows_its_fault(run, variant_runs):
    runs = [run, *variant_runs.values()]
    assert check_repros(*runs) == {name: "reproduced" for one in runs for name in one.ids}


def test_list_shows_rules_chains_and_waivers(opfuzz, engine_rules, planted_rules):
    flags = ["--load", ENGINE, "--load", FAULTY, "--rules", engine_rules, "--rules", planted_rules]
    listed = opfuzz("list", "segment_pool", "nucleus_size", "leaky", "triple", *flags)
    listing = parse_listing(listed.stdout)
    assert {"your rules:", 'weights = "float32[n]"'} <= set(listing["engine::segment_pool"])
    assert "inputs from engine::masked_softmax" in listing["engine::nucleus_size"]
    assert "not layout: that is how we like it" in listing["planted::leaky"]
    assert "calls planted::triple_into" in listing["planted::triple"]


def test_a_file_from_a_windows_editor_replaces_a_shipped_rule(opfuzz, write):
    text = '\ufeff[[rule]]\r\noperators = "mm.default"\r\n"self|mat2" = "float64[3, 3]"\r\n'
    run = opfuzz("run", "mm.default", "--rules", write("rules.toml", text), *seeded(200))
    row = run.rows["aten::mm"]
    assert (run.status, row["accepted"]) == (0, 200)
    assert 9 * 200 <= row["elements"] <= 18 * 200


def test_shipped_rules_open_an_operator_of_aten_unless_they_are_disabled(opfuzz):
    name = "aten::addbmm"
    ruled, bare = (
        opfuzz("run", name, "--disable", parts, *seeded(300))
        for parts in ("learning", "learning,rules")
    )
    assert ruled.rows[name]["origins"].keys() == {"rules", "types"}
    assert bare.rows[name]["origins"].keys() == {"types"}
    assert ruled.acceptance(name) > 0.3 > 3 * bare.acceptance(name)


# text: the line at fault, words of the message
MISTAKES = {
    '[[rule]]\noperators = "mm\n': (2, ""),
    '[[rule]]\noperators = "sofmax"\n': (2, "did you mean"),
    '[[rule]]\noperators = "mm"\n\nmatt2 = "float[n, m]"\n': (4, "did you mean mat2?"),
    '\ufeff[[rule]]\r\noperators = "mm"\r\nself = "flaot32[n]"\r\n': (3, "did you mean float32?"),
    '[[exception]]\noperators = "mm"\nreason = "why"\nwaive = "layuot"\n': (4, "layout"),
    '[[chain]]\noperators = "mm"\nfrom = "exp"\nself = "reslt"\n': (4, "reslt"),
    '[[variants]]\noperator = "exp"\ninplace = "addmm_"\n': (3, "addmm_"),
}


@pytest.mark.parametrize("text", MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_named_with_its_file_and_line(opfuzz, write, text):
    line, words = MISTAKES[text]
    path = write("rules.toml", text)
    run = opfuzz("run", "mm", "--rules", path, *seeded(1))
    assert run.status == 2
    assert f"{path}:{line}:" in run.stderr
    assert words in run.stderr
    assert not run.out.exists()

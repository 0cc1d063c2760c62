"""Each fault in tests/planted/python is found with no input given, and its twin has none."""

import pytest
from harness import BUILD, PLANTED_PYTHON, check_repros, seeded

MODULES = [
    *(("--import", PLANTED_PYTHON / f"{name}.py") for name in ("registered", "derivatives")),
    *(("--import", PLANTED_PYTHON / f"{name}.py") for name in ("functions", "likes")),
    ("--import", BUILD / "bound.so"),
    ("--rules", PLANTED_PYTHON / "functions.toml"),
]
IMPORTS = [word for pair in MODULES for word in pair]
EAGER = "crash,layout,broadcast,variants,memory,precision,lanes,gradient,meta,distribution,wrapper"

# The property that finds each operator's fault, and the words of its title.
FAULTS = {
    # What opcheck tests: the schema, the autograd registration, the fake kernel and AOT dispatch.
    "registered::changes_input": ("memory", "changes x, which its schema does not allow"),
    "registered::returns_input": ("crash", "fails an internal assertion"),
    "registered::returns_view": ("memory", "returns a view of x"),
    "registered::formula_in_kernel": ("gradient", "registered as a kernel, and not with autograd"),
    "registered::fake_shape": ("meta", "gives the wrong shape"),
    "registered::fake_dtype": ("meta", "gives the wrong dtype"),
    "registered::fake_strides": ("meta", "a fake tensor gives the wrong strides"),
    "registered::fake_refuses": ("meta", "refuses what the real one accepts"),
    "registered::fake_from_data": ("meta", "a fake tensor gives the wrong dtype"),
    "registered::static_only": ("compile", "raises an error with torch.compile (aot, dynamic"),
    "registered::untraceable_backward": ("compile", "the gradient of x changes with torch.compile"),
    # What gradcheck and gradgradcheck test.
    "registered::wrong_formula": ("gradient", "the gradient of bias is wrong"),
    "derivatives::WrongBackward": ("gradient", "the gradient of x is wrong"),
    "derivatives::WrongTangent": ("gradient", "the forward-mode derivative"),
    "derivatives::WrongSecondOrder": ("gradient", "the second derivative"),
    "derivatives::IgnoresIncoming": ("gradient", "the gradient of x"),
    "derivatives::NotReentrant": ("gradient", "in a second backward pass"),
    "derivatives::UndefinedIncoming": ("gradient", "for an undefined incoming gradient"),
    "derivatives::StridedIncoming": ("gradient", "for a non-contiguous incoming gradient"),
    "derivatives::NoConjugate": ("gradient", "the gradient of z is wrong"),
    "derivatives::LosesOneInput": ("gradient", "the gradient of y is missing"),
    "likes::boxed_square": ("gradient", "the gradient of x is wrong"),
    # The other properties.
    "registered::halve": ("variants", "in-place differs from functional"),
    "functions::clear": ("variants", "in-place differs from functional"),
    "functions::shift": ("variants", "out= differs from functional"),
    "functions::flat_view": ("layout", "when x is not contiguous"),
    "functions::by_rule": ("layout", "the result's shape changes"),
    "bound::scale": ("layout", "when arg0 is not contiguous"),
    "functions::crashes": ("crash", "crashes"),
    "functions::misspelt": ("crash", "fails an internal assertion"),
    "functions::fast_path": ("wrapper", "the result changes with a Tensor subclass"),
    "functions::number_or_tensor": ("wrapper", "the result changes with a tensor-like"),
    "functions::after_dispatch": ("wrapper", "changes with a __torch_dispatch__ wrapper"),
    "functions::detaches_subclass": ("wrapper", "the gradient of z changes with a Tensor subclass"),
    "functions::own_path_when_compiled": ("compile", "the result changes with torch.compile"),
    "functions::jitter": ("distribution", "does not follow normal(0, std)"),
    "functions::jitter_when_compiled": ("compile", "normal(0, std) with torch.compile"),
}
COMPILED = [name for name, (found_by, _) in FAULTS.items() if found_by == "compile"]


def fuzz(opfuzz):
    others = [name for name in FAULTS if name not in COMPILED]
    small = "--max-elements", 64
    return [
        opfuzz("run", *others, *IMPORTS, "--property", EAGER, *small, *seeded(400)),
        opfuzz("run", *COMPILED, *IMPORTS, "--property", "compile", *small, *seeded(70)),
    ]


@pytest.fixture(scope="module")
def runs(hosted):
    return fuzz(hosted)


@pytest.mark.parametrize("operator", FAULTS)
def test_the_fault_is_found_once_by_its_property(runs, operator):
    found_by, words = FAULTS[operator]
    findings = [finding for run in runs for finding in run.findings_of(operator)]
    titles = [finding["title"] for finding in findings if finding["property"] == found_by]
    assert len(titles) == 1, findings
    assert words in titles[0]


def test_a_crash_from_before_the_lesson_is_reported_after_it(hosted):
    run = hosted("run", "functions::crashes", *IMPORTS, "--cases", 200, "--seed", 1)
    assert [finding["kind"] for finding in run.findings] == ["crash"]


def test_each_repro_shows_its_fault_with_no_opfuzz(runs):
    assert set(check_repros(*runs).values()) == {"reproduced"}
    for run in runs:
        assert not any("import opfuzz" in run.read(finding, "repro") for finding in run.findings)


def test_each_repro_passes_once_the_fault_is_fixed(runs, monkeypatch):
    monkeypatch.setenv("PLANTED", "no")
    assert set(check_repros(*runs).values()) == {"fixed"}


def test_replay_gives_the_same_findings(hosted, runs):
    cases = runs[0].out / "findings"
    assert hosted("replay", cases, *IMPORTS, "--property", EAGER).ids == runs[0].ids


def test_a_replay_without_python_counts_the_cases_as_skips(opfuzz, runs):
    replay = opfuzz("replay", runs[1].out / "findings")
    assert replay.status == 2
    assert replay.report["skipped_cases"] == {
        "it needs a Python process; see --python": len(COMPILED)
    }


def test_the_twins_give_no_finding(hosted, monkeypatch):
    monkeypatch.setenv("PLANTED", "no")
    twins = fuzz(hosted)
    assert [finding["title"] for twin in twins for finding in twin.findings] == []
    rows = twins[0].rows | twins[1].rows
    for operator, (found_by, _) in FAULTS.items():
        assert rows[operator]["properties"][found_by]["held"] > 0, operator


@pytest.mark.slow
def test_the_twins_give_no_finding_with_every_property(hosted, monkeypatch):
    monkeypatch.setenv("PLANTED", "no")
    twin = hosted("run", *IMPORTS, "--time", "3m")
    assert ([finding["title"] for finding in twin.findings], twin.status) == ([], 0)

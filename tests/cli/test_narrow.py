"""Each fault of libnarrow.so is there to be found, and its twin has none."""

import pytest
from harness import BUILD, case_text


def ramp(*shape, dtype="float32", more=""):
    return f'{{ dtype = "{dtype}", shape = {list(shape)}, pattern = [1.0], step = 1.0{more} }}'


FAULTS = {
    "normalize_image": {"self": ramp(2, 4, 2, 2, dtype="float64")},
    "epilogue": {
        "self": ramp(2, 1, 1),
        "scale": "true",
        "bias": "true",
        "relu": "false",
        "stages": 5,
    },
    "negate_logits": {"self": ramp(37)},
    "scale_heads": {"self": ramp(2, 96, more=", strides = [1, 2]")},
    "dequantize": {"self": ramp(1), "zero_point": 1234},
    "add_position": {"self": ramp(53), "position": 4099},
    "halve_tiled": {"self": ramp(43)},
    "increment": {"self": '{ dtype = "float32", shape = [1], values = [-999.25] }'},
    "limit": {"self": ramp(2), "mode": '"discard"'},
}


@pytest.fixture
def cases(write):
    return [
        write(f"{name}.case", "poison = true\n" + case_text(f"narrow::{name}", **arguments))
        for name, arguments in FAULTS.items()
    ]


@pytest.mark.parametrize("library", ["libnarrow.so", "libnarrow_sancov.so"])
def test_each_fault_shows_on_its_case(opfuzz, cases, library):
    if library == "libnarrow_sancov.so" and not (BUILD / library).exists():
        pytest.skip("only clang builds it")
    outcome = opfuzz("replay", "--load", BUILD / library, *cases)
    assert {finding["operator"] for finding in outcome.findings} == {
        f"narrow::{name}" for name in FAULTS
    }


def test_the_twin_passes_the_same_cases(opfuzz, cases):
    outcome = opfuzz("replay", "--load", BUILD / "libnarrow_twin.so", *cases)
    assert (outcome.status, outcome.findings) == (0, [])

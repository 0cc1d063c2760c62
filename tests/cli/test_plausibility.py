"""What ATen does not promise is a counted skip, and the faults beside it are still found."""

from pathlib import Path

import pytest
from harness import case_text, check_repros, vector

NOT_FAULTS = Path(__file__).parent / "not_faults"

OVERFLOW = "an intermediate value may overflow or underflow"
KINK = "the function has a kink, a jump or a tie here"
# Cases of not_faults/, by the folder of their property.
REASONS = {
    "distribution/modulo-of-32-bits": "the law does not cover these arguments",
    "distribution/modulo-of-64-bits": "the law does not cover these arguments",
    "gradient/backward-at-nan": "the forward operator has no derivative at NaN",
    "gradient/empty-result-of-a-pool": "autograd declines these inputs",
    "gradient/gradient-of-another-shape": "no forward call gives these arguments",
    "gradient/integer-zero-times-log-of-zero": KINK,
    "gradient/number-past-the-range": (
        "a number among the arguments is past the range of a tensor's dtype"
    ),
    "gradient/zero-times-log-of-zero": KINK,
    "precision/inverse-of-a-singular-value-of-0": "the result is ill-conditioned or not unique",
    "precision/periods-within-an-ulp": "the result is ill-conditioned or not unique",
    "precision/subnormal-beside-a-pole": OVERFLOW,
    "precision/threshold-past-the-exponential": "the input is outside the operator's rules",
    "reference/series-that-underflows": OVERFLOW,
    "reference/subnormal-beside-a-pole": OVERFLOW,
    "reference/threshold-past-the-exponential": "the definition has no value here",
    "variants/cast-in-a-private-kernel": (
        "a private operator casts, and leaves it to its caller to refuse"
    ),
    "variants/out-that-is-added-to": "its out= form adds to out, by design",
    "variants/shortcut-past-a-check": (
        "only a shortcut lets the functional variant accept the input"
    ),
    "variants/unknown-reduction": "reduction is none of its enumerators",
}


def verdicts(opfuzz, path, name, *options):
    """What one property counts in a replay of one case, without the zeros."""
    replay = opfuzz("replay", path, "--property", name, "--no-known", *options)
    (row,) = replay.rows.values()
    return {verdict: count for verdict, count in row["properties"][name].items() if count}


def tensor(dtype, shape, *values):
    return f'{{ dtype = "{dtype}", shape = {shape}, values = {list(values)} }}'


@pytest.mark.parametrize("case", REASONS)
def test_an_excuse_is_counted_under_its_reason(opfuzz, case):
    path = NOT_FAULTS / f"{case}.toml"
    assert verdicts(opfuzz, path, path.parent.name) == {"skipped": {REASONS[case]: 1}}


def test_saved_statistics_may_have_another_dtype_on_the_meta_device(hosted):
    path = NOT_FAULTS / "meta" / "statistics-in-single-precision.toml"
    assert verdicts(hosted, path, "meta", "--python") == {"held": 1}


def test_a_private_operators_assertion_is_advice_and_a_public_ones_a_finding(opfuzz, pinned, write):
    private = write("a.toml", case_text("aten::_is_all_true", self=vector(1.0)))
    replay = opfuzz("replay", private, "--no-known")
    assert (replay.status, [each["kind"] for each in replay.report["advice"]]) == (0, ["assertion"])
    public = write(
        "b.toml", case_text("aten::index.Tensor", self=vector(1.0), indices="[{ none = true }]")
    )
    replay = opfuzz("replay", public, "--no-known")
    assert (replay.status, [each["kind"] for each in replay.findings]) == (1, ["assertion"])


def test_a_kernel_of_atens_that_cannot_be_traced_is_a_skip(hosted, pinned, write):
    text = case_text("aten::_saturate_weight_to_fp16", weight=tensor("float32", [1, 1], 1.0))
    assert verdicts(hosted, write("case.toml", text), "compile") == {
        "skipped": {"ATen does not promise to trace this operator": 1}
    }


def test_a_compiled_gradient_that_raises_is_found_and_reproduces(hosted, pinned, write):
    indices = f"[{tensor('int64', [1], 0)}, {tensor('int64', [], 0)}]"
    text = case_text("aten::index.Tensor", self=tensor("float32", [1, 1], 0.0), indices=indices)
    replay = hosted("replay", write("case.toml", text), "--property", "compile", "--no-known")
    assert list(check_repros(replay).values()) == ["reproduced"]


IMAGE = tensor("float32", [1, 1, 1, 2], 1.0, 2.0)
# Real faults of PyTorch, each near an excuse that must not cover it.
FAULTS = {
    "a backward operator on the arguments of a forward call": (
        "layout",
        case_text(
            "aten::avg_pool3d_backward",
            grad_output=IMAGE,
            self=IMAGE,
            kernel_size=[1, 1, 1],
            stride=[1, 1, 1],
            padding=[0, 0, 0],
            ceil_mode="false",
            count_include_pad="true",
            divisor_override="{ none = true }",
        )
        + "[out]\nstep = 2\n",
    ),
    "an internal assertion on an unknown reduction": (
        "crash",
        case_text("aten::mse_loss", self=vector(1.0), target=vector(2.0), reduction=3),
    ),
    "an unsafe cast in a public operator": (
        "variants",
        case_text("aten::split_copy.Tensor", self=vector(0.0, 0.5), split_size=1, dim=0)
        + '[out]\ndtype = "int64"\n',
    ),
    "a private operator that does not cast, but writes other values": (
        "variants",
        case_text("aten::_logcumsumexp", self=vector(1.5, 2.5), dim=0) + '[out]\ndtype = "int64"\n',
    ),
    "an early overflow on a moderate input, against float64": (
        "precision",
        case_text("aten::i0", self=vector(90.0)),
    ),
    "an early overflow on a moderate input, against the definition": (
        "reference",
        case_text("aten::i0", self=vector(90.0)),
    ),
}


@pytest.mark.parametrize(("name", "text"), FAULTS.values(), ids=FAULTS)
def test_a_fault_beside_an_excuse_is_found(opfuzz, write, name, text):
    assert verdicts(opfuzz, write("case.toml", text), name) == {"failed": 1}


# The cases of some excuses, with arguments that ATen does promise a result for.
PROMISED = {
    "a narrow range": ("distribution", case_text("aten::randint", high=1000, size=[64])),
    "a range between the skewed ones": (
        "distribution",
        case_text("aten::randint", high=2**40, size=[64]),
    ),
    "the usual threshold": ("reference", case_text("aten::softplus", self=vector(100.0))),
    "a backward operator with no NaN": (
        "gradient",
        case_text(
            "aten::hardtanh_backward",
            grad_output=vector(1.0),
            self=vector(0.5),
            min_val=-1,
            max_val=1,
        ),
    ),
}


@pytest.mark.parametrize(("name", "text"), PROMISED.values(), ids=PROMISED)
def test_what_is_promised_is_still_judged(opfuzz, write, name, text):
    assert verdicts(opfuzz, write("case.toml", text), name) == {"held": 1}


def test_what_needs_an_infinity_in_linalg_is_advice(opfuzz, pinned, write):
    matrix = '{ dtype = "float32", shape = [1, 1], values = [inf] }'
    case = case_text("aten::linalg_lstsq", self=matrix, b=vector(0.0), driver='"gelsd"')
    replay = opfuzz("replay", write("case.toml", case), "--no-known")
    advice = [(each["kind"], each["features"]) for each in replay.report["advice"]]
    assert (replay.status, advice) == (0, [("assertion", ["value:infinite"])])

"""The checks that PyTorch's test files make of an OpInfo. Its package does not ship those files."""

from functools import partial
from typing import Any

import torch
from torch.testing import make_tensor
from torch.testing._internal import composite_compliance
from torch.testing._internal.common_utils import TestGradients, noncontiguous_like

from .contracts import Arguments, Contract, Function, fits
from .opinfo_entries import entry
from .shared_checks import (
    Tests,
    assert_close,
    check_reference,
    check_registration,
    each,
    needing_grad,
    transposed,
)

CASE = TestGradients()


def arguments_of(sample: Any) -> Arguments:
    return sample.input, *sample.args


def result_and_gradients(contract: Contract, call: Function, arguments: Arguments) -> Any:
    arguments = each(lambda x: x.detach().requires_grad_(contract.differentiable), arguments)
    torch.manual_seed(0)
    result = call(*arguments)
    if not contract.differentiable:
        return result
    incoming = make_tensor(result.shape, dtype=result.dtype, device="cpu")
    if not arguments[0].is_contiguous():
        incoming = noncontiguous_like(incoming)
    tensors = [x for x in arguments if torch.is_tensor(x)]
    return result, torch.autograd.grad(result, tensors, incoming)


def check_views(contract: Contract, arguments: Arguments) -> None:
    """test_noncontiguous_samples, test_neg_view and test_conj_view."""
    views = noncontiguous_like, lambda x: torch._neg_view(-x), lambda x: x.conj_physical().conj()
    expected = result_and_gradients(contract, contract.call, each(torch.clone, arguments))
    for view in () if contract.random else views:
        got = result_and_gradients(contract, contract.call, each(view, arguments))
        assert_close(contract, got, expected)


def check_variants(contract: Contract, arguments: Arguments) -> None:
    """test_variant_consistency_eager and test_out."""
    expected = contract.call(*each(torch.clone, arguments))
    if contract.alias:
        assert_close(contract, contract.alias(*arguments), expected)
    if contract.inplace:
        x, *rest = each(torch.clone, arguments)
        if fits(x, expected):
            contract.inplace(x, *rest)
            assert_close(contract, x, expected)
        else:
            CASE.assertRaises(RuntimeError, contract.inplace, x, *rest)
    if contract.out:
        full = torch.full_like(expected, torch.nan)
        for out in (noncontiguous_like(full), full):
            contract.out(*arguments, out=out)
            assert_close(contract, out, expected)


def check_error(op: Any, error: Any) -> None:
    """test_errors."""
    with CASE.assertRaisesRegex(error.error_type, error.error_regex):
        op(*arguments_of(error.sample_input))


def check_subclass(contract: Contract, arguments: Arguments) -> None:
    """TestCompositeCompliance."""
    composite_compliance.check_all_permutations(contract.call, arguments, {}, CASE.assertEqual)
    if contract.differentiable:
        composite_compliance.check_backward_formula(
            contract.call, needing_grad(contract, arguments), {}, assert_equal_fn=CASE.assertEqual
        )


def check_compiled(contract: Contract, arguments: Arguments) -> None:
    """test_torchinductor_opinfo.py, as far as AOTAutograd, which is where opfuzz stops too."""
    torch.compiler.reset()
    compiled = torch.compile(contract.call, backend="aot_eager")
    got, expected = (
        result_and_gradients(contract, f, arguments) for f in (compiled, contract.call)
    )
    assert_close(contract, got, expected)


def tests(contract: Contract, seed: int) -> Tests:
    op = entry(contract)
    for error in op.error_inputs("cpu", set_seed=False):
        yield "errors", partial(check_error, op, error)
    for dtype in contract.dtypes[:2]:
        for arguments in map(arguments_of, op.sample_inputs("cpu", dtype, set_seed=False)):
            if contract.registered:
                yield "opcheck", partial(check_registration, contract, each(transposed, arguments))
            elif not contract.random and not contract.name.startswith("bound::"):
                yield "subclass", partial(check_subclass, contract, arguments)
            yield "views", partial(check_views, contract, arguments)
            yield "variants", partial(check_variants, contract, arguments)
    if contract.differentiable:
        helper = partial(CASE._check_helper, "cpu", contract.dtypes[1], op, op.op)
        yield "gradcheck", partial(helper, "gradcheck", check_forward_ad=op.supports_forward_ad)
        yield "gradgradcheck", partial(helper, "bwgrad_bwgrad")
    if contract.has_fake or not contract.registered:
        # A compilation is slow, so it gets the largest sample, with each option.
        samples = op.sample_inputs("cpu", contract.dtypes[0], set_seed=False)
        by_size = sorted(samples, key=lambda sample: -sample.input.numel())
        for sample in by_size[: len(contract.options) or 1]:
            yield "compile", partial(check_compiled, contract, arguments_of(sample))
    for dtype in contract.dtypes:
        for sample in op.reference_inputs("cpu", dtype, set_seed=False):
            yield "reference", partial(check_reference, contract, arguments_of(sample))

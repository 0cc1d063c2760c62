"""The checks that more than one rival makes."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.utils._pytree import tree_map_only

from .contracts import Arguments, Contract, Function

Tests = Iterator[tuple[str, Callable[[], object]]]
# An internal assertion or a failed allocation is no refusal.
REFUSAL = r"(?s)^(?!.*(INTERNAL ASSERT|allocate))"
DRAWS = 100_000


def each(change: Function, arguments: Arguments) -> Any:
    return tree_map_only(torch.Tensor, change, arguments)


def transposed(x: torch.Tensor) -> torch.Tensor:
    return x.mT.contiguous().mT if x.dim() > 1 else x.clone()


def needing_grad(contract: Contract, arguments: Arguments) -> Any:
    return each(lambda x: x.detach().clone().requires_grad_(contract.differentiable), arguments)


def widened(x: torch.Tensor) -> torch.Tensor:
    is_inexact = x.is_floating_point() or x.is_complex()
    return x.to(torch.promote_types(x.dtype, torch.float64) if is_inexact else x.dtype, copy=True)


def assert_close(contract: Contract, got: Any, expected: Any) -> None:
    limit = contract.tolerance
    torch.testing.assert_close(got, expected, rtol=limit, atol=limit, equal_nan=True)


def check_reference(contract: Contract, arguments: Arguments) -> None:
    """The reference runs in float64, and its result is rounded to the operator's dtype."""
    expected = contract.reference(*each(widened, arguments))
    if contract.random:
        draws = contract.call(arguments[0].new_empty(DRAWS), *arguments[1:]) / expected
        assert abs(draws.mean()) < 6 / DRAWS**0.5 and abs(draws.std() - 1) < 6 / (2 * DRAWS) ** 0.5
        return
    got = contract.call(*arguments)
    assert_close(contract, got, expected.to(got.dtype) if torch.is_tensor(got) else expected)
    if contract.signed_zeros:
        assert torch.equal(got.signbit()[got == 0], expected.signbit()[got == 0])


def check_gradients(contract: Contract, arguments: Arguments) -> None:
    arguments = needing_grad(contract, each(widened, arguments))
    gradcheck(contract.call, arguments, check_forward_ad=contract.forward_ad, fast_mode=True)
    for strided in (False, True):
        gradgradcheck(contract.call, arguments, gen_non_contig_grad_outputs=strided, fast_mode=True)


def check_registration(contract: Contract, arguments: Arguments) -> None:
    """With no fake kernel, opcheck's other tests fail on the twin too."""
    only = (
        {} if contract.has_fake else {"test_utils": ("test_schema", "test_autograd_registration")}
    )
    torch.library.opcheck(contract.target, needing_grad(contract, arguments), **only)

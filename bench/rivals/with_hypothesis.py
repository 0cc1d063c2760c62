"""The properties that Hypothesis tests, on the arguments of strategies.py."""

from unittest import TestCase

import hypothesis
import torch

from .contracts import Arguments, Contract, fits
from .shared_checks import REFUSAL, Tests, assert_close, check_gradients, check_reference, each
from .strategies import arguments_for

EXAMPLES = 200
CASE = TestCase()


def check_call(contract: Contract, arguments: Arguments) -> None:
    x, *rest = arguments
    if not contract.valid(*arguments):
        for variant in filter(None, (contract.call, contract.inplace)):
            CASE.assertRaisesRegex(Exception, REFUSAL, variant, *arguments)
        return
    before = each(torch.clone, arguments)
    check_reference(contract, arguments)
    result = contract.call(*arguments)
    if not torch.is_tensor(result):
        return
    assert_close(contract, x, before[0])
    assert not torch._C._is_alias_of(result, x), "the result is a view of the input"
    if contract.alias:
        assert_close(contract, contract.alias(*arguments), result)
    if contract.out:
        out = torch.ones_like(result)
        contract.out(*arguments, out=out)
        assert_close(contract, out, result)
    if contract.differentiable and 0 < result.numel() <= 64:
        # Finite differences need moderate values.
        check_gradients(contract, each(torch.rand_like, arguments))
    if contract.inplace and fits(x, result):
        contract.inplace(x, *rest)
        assert_close(contract, x, result)
    elif contract.inplace:
        CASE.assertRaises(RuntimeError, contract.inplace, x, *rest)


def tests(contract: Contract, seed: int) -> Tests:
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=EXAMPLES,
        phases=[hypothesis.Phase.generate],
        report_multiple_bugs=False,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(arguments_for(contract))
    def holds(arguments: Arguments) -> None:
        check_call(contract, arguments)

    yield "properties", holds

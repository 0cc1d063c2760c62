"""An OpInfo for each contract, with PyTorch's own samples for unary and binary operators."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch.testing._internal.common_dtype import _dispatch_dtypes
from torch.testing._internal.opinfo import core

from .contracts import Arguments, Contract, fits
from .examples import examples
from .shared_checks import REFUSAL, each

UNARY = core.sample_inputs_elementwise_unary, core.reference_inputs_elementwise_unary
BINARY = core.sample_inputs_elementwise_binary, core.reference_inputs_elementwise_binary
STOCK = {"elementwise": UNARY, "rows": UNARY, "broadcast": BINARY, "quotient": BINARY}


def entry(contract: Contract) -> Any:
    stock = STOCK.get(contract.inputs)
    kind = {UNARY: core.UnaryUfuncInfo, BINARY: core.BinaryUfuncInfo, None: core.OpInfo}[stock]
    make = partial(kind, contract.name, op=contract.call, dtypes=_dispatch_dtypes(contract.dtypes))

    def candidates(dtype: torch.dtype, for_reference: bool) -> Iterator[Arguments]:
        yield from examples(contract, dtype)
        for sample in stock[for_reference](make(), "cpu", dtype, False) if stock else ():
            x = sample.input
            is_moderate = contract.extremal or (x.abs() < 1e4).all()
            if is_moderate and all(map(torch.is_tensor, sample.args)):
                yield from contract.with_options(x, *sample.args)

    def samples(
        for_reference: bool, op: Any, device: str, dtype: Any, requires_grad: bool, **_: Any
    ) -> Iterator[Any]:
        for arguments in candidates(dtype, for_reference):
            if contract.valid(*arguments):
                x, *rest = each(lambda x: x.detach().requires_grad_(requires_grad), arguments)
                grows = stock is BINARY and not fits(x, *rest)
                yield core.SampleInput(x, args=tuple(rest), broadcasts_input=grows)

    def errors(op: Any, device: str) -> Iterator[Any]:
        for x, *rest in candidates(contract.dtypes[0], False):
            if not contract.valid(x, *rest):
                sample = core.SampleInput(x, args=tuple(rest))
                yield core.ErrorInput(sample, error_type=Exception, error_regex=REFUSAL)

    return make(
        ref=contract.reference,
        sample_inputs_func=partial(samples, False),
        reference_inputs_func=partial(samples, True),
        error_inputs_func=errors,
        inplace_variant=contract.inplace,
        supports_out=contract.out is not None,
        supports_autograd=contract.differentiable,
        supports_forward_ad=contract.forward_ad,
        gradcheck_fast_mode=True,
    )

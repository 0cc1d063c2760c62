"""`opcheck`, `gradcheck` and `gradgradcheck` on listed examples, with the reference beside them."""

from functools import partial

from .contracts import Contract
from .examples import examples
from .shared_checks import (
    Tests,
    check_gradients,
    check_reference,
    check_registration,
    each,
    transposed,
)


def tests(contract: Contract, seed: int) -> Tests:
    for dtype in contract.dtypes[:2]:
        for example in examples(contract, dtype):
            if not contract.valid(*example):
                continue
            for arguments in (each(transposed, example), example):
                if contract.registered:
                    yield "opcheck", partial(check_registration, contract, arguments)
                if contract.differentiable:
                    yield "gradcheck", partial(check_gradients, contract, arguments)
                yield "reference", partial(check_reference, contract, arguments)

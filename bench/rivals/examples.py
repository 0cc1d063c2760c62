"""A few inputs for each pattern of shapes, as a test file lists them."""

from collections.abc import Iterator

import torch
from torch.testing import make_tensor

from .contracts import Arguments, Contract

Shapes = list[list[tuple[int, ...]]]
ONE: Shapes = [[()], [(0,)], [(20,)], [(1, 5)], [(5, 10)], [(2, 3, 4)]]
SHAPES: dict[str, Shapes] = {
    "elementwise": ONE,
    "rows": ONE,
    "number": [[]],
    "broadcast": [[(), ()], [(5, 4), (5, 4)], [(5, 4), (4,)], [(5, 4), (5, 1)], [(4,), (5, 4)]],
    "quotient": [[(), ()], [(20,), (20,)], [(5, 10), (5, 10)]],
    "product": [[(5, 10), (10, 5)], [(1, 5), (5, 1)], [(5, 0), (0, 5)]],
    "affine": [[(5, 10), (10, 3), (3,)], [(1, 5), (5, 3), (3,)], [(0, 5), (5, 3), (3,)]],
    "taps": [[(20,), (3,)], [(5,), (5,)], [(5,), (1,)]],
    "solve": [[(5, 5), (5, 3)], [(1, 1), (1, 1)]],
    "positive_definite": [[(5, 5)], [(1, 1)], [(0, 0)]],
}


def conditioned(inputs: str, operands: list[torch.Tensor]) -> list[torch.Tensor]:
    """Makes arbitrary operands of the right shapes into valid ones."""
    if inputs == "quotient":
        return [operands[0], operands[1].abs().clamp(min=1)]
    if inputs in ("solve", "positive_definite"):
        a = operands[0] @ operands[0].mT + 10 * torch.eye(len(operands[0]))
        return [a.triu() if inputs == "solve" else a, *operands[1:]]
    return operands


def examples(contract: Contract, dtype: torch.dtype) -> Iterator[Arguments]:
    """Not all are valid."""
    for shapes in SHAPES[contract.inputs]:
        operands = [make_tensor(shape, dtype=dtype, device="cpu") for shape in shapes]
        yield from contract.with_options(*conditioned(contract.inputs, operands))

"""Hypothesis's strategies for each pattern of shapes."""

from typing import Any

import hypothesis.extra.numpy as arrays
import hypothesis.strategies as st
import torch

from .contracts import Arguments, Contract
from .examples import conditioned
from .shared_checks import transposed

SHAPES = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5) | arrays.array_shapes(
    max_dims=2, max_side=300
)
SIGNATURES = {"product": "mk kn", "affine": "mk kn n", "solve": "nn nk", "positive_definite": "nn"}
LAYOUTS = [
    torch.clone,
    transposed,
    lambda x: torch.stack([x, x], -1)[..., 0],
    lambda x: torch.stack([torch.zeros_like(x), x])[1],
    lambda x: x.conj_physical().conj(),
]


def shapes(inputs: str) -> st.SearchStrategy[Any]:
    if inputs in SIGNATURES:
        sizes = st.fixed_dictionaries(dict.fromkeys("mkn", st.integers(1, 20)))
        return sizes.map(lambda n: [tuple(map(n.get, word)) for word in SIGNATURES[inputs].split()])
    if inputs == "broadcast":
        return arrays.mutually_broadcastable_shapes(num_shapes=2).map(lambda s: s.input_shapes)
    if inputs == "taps":
        return st.tuples(st.integers(1, 64), st.integers(0, 64)).map(lambda n: [sum(n), n[0]])
    return SHAPES.map(lambda shape: [shape] * {"number": 0, "quotient": 2}.get(inputs, 1))


def tensors(contract: Contract, dtype: torch.dtype, shape: Any) -> st.SearchStrategy[Any]:
    """Any value where elements do not meet, and else values that cancel within the tolerance."""
    name = "float32" if dtype == torch.bfloat16 else str(dtype).removeprefix("torch.")
    bound = 1000 if contract.inputs == "rows" else None if contract.extremal else 9
    limits = {"min_value": -bound, "max_value": bound} if bound else {}
    return arrays.arrays(name, shape, elements=limits).map(lambda a: torch.from_numpy(a).to(dtype))


@st.composite
def arguments_for(draw: st.DrawFn, contract: Contract) -> Arguments:
    """Not all are valid."""
    dtype = draw(st.sampled_from(contract.dtypes))
    operands = [draw(tensors(contract, dtype, shape)) for shape in draw(shapes(contract.inputs))]
    operands = [draw(st.sampled_from(LAYOUTS))(x) for x in conditioned(contract.inputs, operands)]
    return draw(st.sampled_from(contract.with_options(*operands)))

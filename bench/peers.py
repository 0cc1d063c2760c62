"""The variants check as people write it in Python, on OpInfo's samples or on Hypothesis's."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import hypothesis
import hypothesis.extra.numpy as arrays
import hypothesis.strategies as st
import torch
from torch.testing._internal.common_methods_invocations import op_db

Arguments = tuple[Any, ...]
MAX_ELEMENTS = 64


def check_variants(op: Any, arguments: Arguments, keywords: dict[str, Any]) -> None:
    """Hold every variant of the OpInfo entry, and of its aliases, against the function."""
    x, *rest = arguments
    expected = op.op(x, *rest, **keywords)

    def check(got: torch.Tensor) -> None:
        torch.testing.assert_close(got, expected, equal_nan=True)

    for source in (op, *op.aliases):
        if source is not op:
            check(source.op(x, *rest, **keywords))
        if source.method_variant is not None:
            check(source.method_variant(x, *rest, **keywords))
        if source.inplace_variant and (x.shape, x.dtype) == (expected.shape, expected.dtype):
            check(source.inplace_variant(x.clone(), *rest, **keywords))
    if op.supports_out:
        check(op.op(x, *rest, **keywords, out=torch.empty_like(expected)))


def rate(batch: Callable[[], int], seconds: float) -> float:
    """Cases per CPU-second, where `batch` checks some cases and gives their number."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        batch()
        cases = 0
        start = time.process_time()
        while time.process_time() - start < seconds:
            cases += batch()
        return cases / (time.process_time() - start)


def entries(name: str) -> list[Any]:
    return [op for op in op_db if op.name == name]


def opinfo_rate(name: str, seconds: float) -> float:
    ops = entries(name)

    def batch() -> int:
        cases = 0
        for op in ops:
            for sample in op.sample_inputs("cpu", torch.float32, set_seed=False):
                check_variants(op, (sample.input, *sample.args), sample.kwargs)
                cases += 1
        return cases

    return rate(batch, seconds)


def draw_arguments(draw: st.DrawFn, name: str) -> Arguments:
    def tensor(shape: tuple[int, ...]) -> torch.Tensor:
        elements = st.floats(-100, 100, width=32)
        return torch.from_numpy(draw(arrays.arrays("float32", shape, elements=elements)))

    sides = {"max_dims": 3, "max_side": round(MAX_ELEMENTS ** (1 / 3))}
    if name in ("add", "mul", "div"):
        shapes = draw(arrays.mutually_broadcastable_shapes(num_shapes=2, **sides))
        return tuple(map(tensor, shapes.input_shapes))
    if name == "matmul":
        rows, inner, columns = (draw(st.integers(1, 8)) for _ in range(3))
        return tensor((rows, inner)), tensor((inner, columns))
    x = tensor(draw(arrays.array_shapes(**sides)))
    if name == "clamp":
        return x, draw(st.floats(-100, 0)), draw(st.floats(0, 100))
    if name in ("sum", "softmax", "cumsum"):
        return x, draw(st.integers(0, x.dim() - 1))
    return (x,)


def hypothesis_rate(name: str, seconds: float) -> float:
    op = entries(name)[0]

    def batch() -> int:
        cases = 0

        @hypothesis.settings(
            max_examples=100,
            database=None,
            deadline=None,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(st.composite(draw_arguments)(name))
        def variants_agree(arguments: Arguments) -> None:
            nonlocal cases
            check_variants(op, arguments, {})
            cases += 1

        variants_agree()
        return cases

    return rate(batch, seconds)

"""What each operator promises, as its fault-free twin behaves. All three rivals are told this."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.nn import functional

Function = Callable[..., Any]
Arguments = tuple[Any, ...]

WIDE = torch.float32, torch.float64
FLOATS = *WIDE, torch.float16, torch.bfloat16
COMPLEX = torch.complex64, torch.complex128
FLAG = False, True


@dataclass
class Contract:
    name: str
    reference: Function
    # "elementwise", "rows" or "number" for one operand; any other word is a pattern of shapes.
    inputs: str = "elementwise"
    dtypes: Sequence[torch.dtype] = FLOATS
    # The values to try for the last argument, where that is no tensor.
    options: Sequence[Any] = ()
    valid: Function = lambda *_: True
    inplace: Function | None = None
    out: Function | None = None
    alias: Function | None = None
    differentiable: bool = False
    forward_ad: bool = False
    has_fake: bool = False
    random: bool = False
    signed_zeros: bool = False
    # Whether it must be right for infinities, NaN and values that overflow when squared.
    extremal: bool = True
    tolerance: float | None = None

    def __post_init__(self) -> None:
        space, name = self.name.split("::")
        self.registered = hasattr(getattr(torch.ops, space), name)
        home = getattr(torch.ops, space) if self.registered else importlib.import_module(space)
        found = getattr(home, name)
        self.target = found.default if self.registered else getattr(found, "apply", found)
        self.call: Function = self.target
        if name.endswith("_"):
            self.call, self.inplace = lambda x: found(x.clone()), found
        if space == "likes":
            self.call = lambda x: found(home.Boxed(x)).content

    def with_options(self, *operands: Any) -> list[Arguments]:
        return [(*operands, option) for option in self.options] or [operands]


def has_rows(x: torch.Tensor, *_: Any) -> bool:
    return bool(x.dim() > 0 and x.size(-1) > 0)


def fits(x: torch.Tensor, other: torch.Tensor) -> bool:
    return bool(torch.broadcast_shapes(x.shape, other.shape) == x.shape)


def double(x: torch.Tensor) -> torch.Tensor:
    return x * 2


def softplus(x: torch.Tensor) -> torch.Tensor:
    return functional.softplus(x, threshold=700)


def round_away(x: torch.Tensor) -> torch.Tensor:
    return x.trunc() + x.sign() * (x.frac().abs() >= 0.5)


def rms_norm(x: torch.Tensor, epsilon: float) -> torch.Tensor:
    return functional.rms_norm(x, x.shape[-1:], eps=epsilon)


cc, functions = torch.ops.planted, importlib.import_module("functions")
single = partial(Contract, dtypes=[torch.float32])
wide = partial(Contract, dtypes=WIDE)
rows = partial(Contract, inputs="rows", valid=has_rows)
smooth = partial(Contract, differentiable=True)
faked = partial(Contract, has_fake=True)
linear = partial(wide, extremal=False, tolerance=1e-3)
steps = partial(single, inputs="number", options=(0, 1, 5, 64, 65), valid=lambda n: 1 <= n <= 64)
noise = partial(wide, reference=lambda x, std: std, options=(0.1, 10.0), random=True)

# One operator a line, where the formatter would give each keyword its own.
# fmt: off
TABLE = [
    single("planted::leaky", lambda x: functional.leaky_relu(x, 0.25), inplace=cc.leaky_),
    single("planted::shift", lambda x, down: x + (-1 if down else 1), options=FLAG, out=cc.shift),
    single("planted::scale", lambda x, _: x * 2, options=FLAG, valid=lambda x, twice: twice,
           inplace=cc.scale_),
    single("planted::add_bias", torch.add, "broadcast", valid=fits),
    single("planted::accumulate", torch.add, "broadcast", inplace=cc.accumulate_),
    single("planted::negate", torch.neg),
    single("planted::halve", lambda x: x / 2),
    Contract("planted::imaginary", torch.imag, dtypes=[torch.complex64]),
    single("planted::set_ones_", torch.ones_like),
    single("planted::magnitude", torch.abs),
    single("planted::densify", torch.clone),
    single("planted::positive_part", lambda x: x.where(x > 0, 0)),
    single("planted::set_twos_", lambda x: torch.full_like(x, 2)),
    single("planted::first", lambda x: x.flatten()[0].item(), valid=lambda x: x.numel() > 0),
    single("planted::rows", lambda x: x.size(0), valid=lambda x: x.dim() > 0),
    single("planted::columns", lambda x: x.size(-1), valid=lambda x: x.dim() > 0),
    steps("planted::count_steps", lambda step: len(range(0, 64, step))),
    steps("planted::list_steps", lambda step: len(range(0, 64, step))),
    steps("planted::reserve", int, options=(-1, 0, 5, 64, 65), valid=lambda n: 0 <= n <= 64),
    single("planted::twice_wrong", lambda x: x / 2, out=cc.twice_wrong),
    single("planted::triple", lambda x: x * 3, inplace=cc.triple_here, alias=cc.thrice,
           out=lambda x, out: cc.triple_into(out, x)),

    wide("reference::sine", torch.sin),
    wide("reference::expm1", torch.expm1),
    wide("reference::softplus", softplus),
    Contract("reference::complex_root", torch.sqrt, dtypes=COMPLEX),
    wide("reference::negative", torch.neg, signed_zeros=True),
    Contract("reference::floor_quotient", torch.floor_divide, "quotient",
             [torch.int32, torch.int64], valid=lambda x, y: x.shape == y.shape and (y > 0).all()),
    Contract("reference::remainder", torch.remainder, dtypes=[torch.int64], options=(1, 7, 999)),
    wide("reference::sample_variance", lambda x: x.var(-1), "rows",
         valid=lambda x: x.dim() > 0 and x.size(-1) > 1),
    wide("reference::softmax", torch.softmax, "rows", options=(0, -1)),
    linear("reference::product", torch.mm, "product"),
    linear("reference::correlate", lambda x, w: torch.conv1d(x[None], w[None, None])[0], "taps"),
    linear("reference::upper_solve", lambda a, b: torch.linalg.solve(a.triu(), b), "solve"),
    linear("reference::cholesky", torch.linalg.cholesky, "positive_definite"),
    wide("reference::gelu", functional.gelu),
    rows("reference::rms_norm", rms_norm, dtypes=WIDE, options=(1e-6, 1e-3, 1.0), extremal=False),

    rows("precision::row_mean", lambda x: x.mean(-1), extremal=False),
    rows("precision::running_sum", lambda x: x.cumsum(-1)),
    Contract("precision::softplus", softplus),
    Contract("precision::expm1", torch.expm1),
    rows("precision::row_variance", lambda x: x.var(-1, correction=0)),
    Contract("precision::halve", lambda x: x / 2),

    Contract("lanes::relu", torch.relu),
    Contract("lanes::round_away", round_away),
    Contract("lanes::exponential", torch.exp),
    rows("lanes::subtract_row_max", lambda x: x - x.amax(-1, keepdim=True)),
    linear("lanes::affine", lambda x, weight, bias: x @ weight + bias, "affine"),
    Contract("lanes::count_negative", lambda x: (x < 0).sum()),

    Contract("registered::changes_input", double),
    Contract("registered::returns_input", lambda x, _: x, options=FLAG),
    Contract("registered::returns_view", torch.flatten),
    smooth("registered::formula_in_kernel", double),
    faked("registered::fake_shape", lambda x, keep: x.sum(-1, keepdim=keep), "rows", options=FLAG,
          valid=lambda x, _: x.dim() > 0, extremal=False, tolerance=1e-2),
    faked("registered::fake_dtype", double),
    faked("registered::fake_strides", double),
    faked("registered::fake_refuses", double),
    faked("registered::fake_from_data", lambda x: (x.flatten() > 0).nonzero().flatten()),
    faked("registered::static_only", double),
    smooth("registered::untraceable_backward", double, has_fake=True),
    smooth("registered::wrong_formula", torch.sub, "broadcast", has_fake=True),
    Contract("registered::halve", lambda x: x / 2, inplace=torch.ops.registered.halve_),

    smooth("derivatives::WrongBackward", torch.sin, forward_ad=True),
    smooth("derivatives::WrongTangent", torch.sin, forward_ad=True),
    smooth("derivatives::WrongSecondOrder", torch.sin, forward_ad=True),
    smooth("derivatives::IgnoresIncoming", torch.sin, forward_ad=True),
    smooth("derivatives::NotReentrant", lambda x: x * 3),
    smooth("derivatives::UndefinedIncoming", double),
    smooth("derivatives::StridedIncoming", double),
    smooth("derivatives::NoConjugate", lambda z: torch.complex(-z.imag, z.real), dtypes=COMPLEX),
    smooth("derivatives::LosesOneInput", torch.add, "broadcast",
           valid=lambda x, y: x.shape == y.shape),
    smooth("likes::boxed_square", torch.square),

    smooth("functions::fast_path", double),
    smooth("functions::number_or_tensor", double),
    smooth("functions::after_dispatch", torch.neg),
    smooth("functions::detaches_subclass", lambda z: z.real - z.imag, dtypes=COMPLEX),
    smooth("functions::own_path_when_compiled", torch.add, options=FLAG),
    smooth("functions::flat_view", lambda x, mode: x if mode == "same" else -x,
           options=("same", "negated")),
    smooth("functions::shift", lambda x: x + 1, out=functions.shift),
    Contract("functions::clear", torch.zeros_like, inplace=functions.clear_),
    smooth("functions::crashes", torch.clone),
    smooth("functions::misspelt", lambda x, _: x, options=FLAG),
    smooth("functions::by_rule", lambda x, n: x.tile(n), options=(1, 2, 4),
           valid=lambda x, _: x.dim() <= 1),
    noise("functions::jitter"),
    noise("functions::jitter_when_compiled"),
    Contract("bound::scale", torch.mul, dtypes=[torch.float64], options=(-2, 0, 3),
             valid=lambda x, _: x.dim() == 2),
]
# fmt: on
CONTRACTS = {contract.name: contract for contract in TABLE}

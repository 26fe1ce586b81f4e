"""PyTorch's operations in terms of the graph's few.

A rule takes the builder, the shape of the result, and the operation's arguments by their ATen names.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from leafmobile.compiler.frontend.builder import Builder, Operand
from leafmobile.compiler.ir.graph import Op, Shape, Window

Rule = Callable[..., Any]
RULES: dict[str, Rule] = {}


class UnsupportedError(Exception):
    """A known operation, in a form that the graph cannot express."""


@dataclass(frozen=True)
class Padded:
    """Explicit padding, waiting to become part of the convolution or pool that reads it."""

    tensor: str
    padding: tuple[int, int, int, int] = (0, 0, 0, 0)
    fill: float = 0


def rule(*names: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def _same_name(op: Op) -> Rule:
    return lambda b, _, input: b.emit(op, input)


RULES |= {op: _same_name(op) for op in ("relu", "relu6", "hardswish", "sigmoid", "sqrt")}


# Arithmetic


@rule("add")
def _add(b: Builder, _: Shape, input: Operand, other: Operand, alpha: float = 1) -> str:
    if alpha != 1:
        other = b.binary("mul", other, alpha) if isinstance(other, str) else other * alpha
    return b.binary("add", input, other)


@rule("sub")
def _sub(b: Builder, shape: Shape, input: Operand, other: Operand, alpha: float = 1) -> str:
    return _add(b, shape, input, other, -alpha)


@rule("mul")
def _mul(b: Builder, _: Shape, input: Operand, other: Operand) -> str:
    return b.binary("mul", input, other)


@rule("div")
def _div(b: Builder, _: Shape, input: Operand, other: Operand) -> str:
    return b.binary("div", input, other) if isinstance(other, str) else b.binary("mul", input, 1 / other)


@rule("matmul", "bmm")
def _matmul(b: Builder, _: Shape, input: Operand, **second: Operand) -> str:
    return b.binary("matmul", input, *second.values())


@rule("mean")
def _mean(b: Builder, shape: Shape, input: str, dim: Sequence[int], **_: Any) -> str:
    return b.reshape(b.emit("mean", input, axes=tuple(sorted(b.axis(input, axis) for axis in dim))), shape)


@rule("sum")
def _sum(b: Builder, shape: Shape, input: str, dim: Sequence[int], **_: Any) -> str:
    return b.binary("mul", _mean(b, shape, input, dim), float(prod(b.shape(input)[axis] for axis in dim)))


@rule("pow")
def _pow(b: Builder, _: Shape, input: str, exponent: float) -> str:
    if exponent not in (0.5, 2):
        raise UnsupportedError
    return b.binary("mul", input, input) if exponent == 2 else b.emit("sqrt", input)


@rule("rsqrt")
def _rsqrt(b: Builder, _: Shape, input: str) -> str:
    return b.binary("div", 1.0, b.emit("sqrt", input))


@rule("amax")
def _amax(b: Builder, shape: Shape, input: str, dim: Sequence[int], **_: Any) -> str:
    return b.reshape(b.emit("max", input, axes=tuple(sorted(b.axis(input, axis) for axis in dim))), shape)


# Activations


@rule("hardtanh")
def _hardtanh(b: Builder, shape: Shape, input: str, min_val: float, max_val: float) -> str:
    if (min_val, max_val) == (0, 6):
        return b.emit("relu6", input)
    stretch = 6 / (max_val - min_val)
    clamped = b.emit("relu6", b.binary("mul", b.binary("add", input, -min_val), stretch))
    return b.binary("add", b.binary("mul", clamped, 1 / stretch), min_val)


@rule("clamp")
def _clamp(b: Builder, shape: Shape, input: str, min: float | None, max: float | None) -> str:
    if min is None:
        raise UnsupportedError
    if max is None:
        return b.binary("add", b.emit("relu", b.binary("add", input, -min)), min)
    return _hardtanh(b, shape, input, min, max)


@rule("tanh")
def _tanh(b: Builder, _: Shape, input: str) -> str:
    return b.binary("add", b.binary("mul", b.emit("sigmoid", b.binary("mul", input, 2)), 2), -1)


@rule("hardsigmoid")
def _hardsigmoid(b: Builder, _: Shape, input: str) -> str:
    return b.binary("mul", b.emit("relu6", b.binary("add", input, 3)), 1 / 6)


@rule("silu")
def _silu(b: Builder, _: Shape, input: str) -> str:
    return b.binary("mul", input, b.emit("sigmoid", input))


@rule("leaky_relu")
def _leaky_relu(b: Builder, shape: Shape, input: str, negative_slope: float) -> str:
    return _add(b, shape, b.binary("mul", b.emit("relu", input), 1 - negative_slope), input, negative_slope)


@rule("gelu")
def _gelu(b: Builder, _: Shape, input: str, approximate: str) -> str:
    if approximate == "none":
        return b.emit("gelu", input)
    # The tanh form, through tanh(u) = 2 sigmoid(2u) - 1.
    cubic = b.binary("mul", input, b.binary("add", b.binary("mul", input, input), 1 / 0.044715))
    return b.binary("mul", input, b.emit("sigmoid", b.binary("mul", cubic, 0.044715 * (8 / torch.pi) ** 0.5)))


@rule("softmax")
def _softmax(b: Builder, shape: Shape, input: str, dim: int, **_: Any) -> str:
    return _transpose(b, shape, b.emit("softmax", _transpose(b, shape, input, dim, -1)), dim, -1)


# Layers


@rule("pad")
def _pad(b: Builder, shape: Shape, input: str, pad: Sequence[int], mode: str, value: float | None) -> Padded:
    if mode != "constant" or len(pad) != 4 or min(pad) < 0:
        raise UnsupportedError
    left, right, top, bottom = pad
    return Padded(input, (top, bottom, left, right), value or 0)


def _windowed(
    b: Builder,
    shape: Shape,
    source: str | Padded,
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int] = (1, 1),
    fill: float = 0,
) -> tuple[str, Window]:
    """The tensor to read, and a window padded just enough to give `shape`, which covers `ceil_mode`."""
    source = source if isinstance(source, Padded) else Padded(source, fill=fill)
    if source.fill != fill:
        raise UnsupportedError
    kernel, stride, padding, dilation = (
        [pair[0], pair[-1]] for pair in (kernel, stride or kernel, padding, dilation)
    )
    sides = []
    for axis in (0, 1):
        before = padding[axis] + source.padding[2 * axis]
        after = padding[axis] + source.padding[2 * axis + 1]
        reach = (shape[2 + axis] - 1) * stride[axis] + (kernel[axis] - 1) * dilation[axis] + 1
        sides.append((before, max(after, reach - before - b.shape(source.tensor)[2 + axis])))
    return source.tensor, Window(
        (kernel[0], kernel[1]), (stride[0], stride[1]), (*sides[0], *sides[1]), (dilation[0], dilation[1])
    )


@rule("conv2d")
def _conv2d(
    b: Builder,
    shape: Shape,
    input: str | Padded,
    weight: Tensor,
    bias: Tensor | None,
    groups: int,
    **window: Any,
) -> str:
    x, reach = _windowed(b, shape, input, weight.shape[2:], **window)
    bias = torch.zeros(len(weight)) if bias is None else bias
    return b.emit("conv", x, weight, bias, window=reach, groups=groups)


@rule("conv1d")
def _conv1d(
    b: Builder, shape: Shape, input: str, weight: Tensor, bias: Tensor | None, groups: int, **window: Any
) -> str:
    row = b.reshape(input, (*b.shape(input)[:2], 1, b.shape(input)[2]))
    window = {name: (int(name != "padding"), *value) for name, value in window.items()}
    return b.reshape(
        _conv2d(b, (*shape[:2], 1, shape[2]), row, weight[:, :, None], bias, groups, **window), shape
    )


@rule("linear")
def _linear(b: Builder, _: Shape, input: str, weight: Tensor, bias: Tensor | None) -> str:
    return b.emit("linear", input, weight, torch.zeros(len(weight)) if bias is None else bias)


@rule("max_pool2d")
def _max_pool(
    b: Builder, shape: Shape, input: str | Padded, kernel_size: Sequence[int], **options: Any
) -> str:
    x, window = _windowed(
        b, shape, input, kernel_size, options["stride"], options["padding"], fill=-torch.inf
    )
    return b.emit("max_pool", x, window=window)


@rule("avg_pool2d")
def _avg_pool(
    b: Builder, shape: Shape, input: str | Padded, kernel_size: Sequence[int], **options: Any
) -> str:
    """As a depthwise convolution, because XNNPACK has no int8 average pool."""
    x, window = _windowed(b, shape, input, kernel_size, options["stride"], options["padding"])
    channels = shape[1]
    box = torch.full((channels, 1, *window.kernel), 1 / (window.kernel[0] * window.kernel[1]))
    pooled = b.emit("conv", x, box, torch.zeros(channels), window=window, groups=channels)
    if isinstance(input, Padded) or not any(window.padding):
        return pooled
    # At the border PyTorch may divide by fewer cells than the box has.
    ones = torch.ones(1, 1, *b.shape(x)[2:])
    top, bottom, left, right = window.padding
    by_box = functional.avg_pool2d(
        functional.pad(ones, (left, right, top, bottom)), window.kernel, window.stride
    )
    border = functional.avg_pool2d(ones, window.kernel, **options) / by_box
    return pooled if border.allclose(torch.ones(1)) else b.binary("mul", pooled, border)


@rule("adaptive_avg_pool2d")
def _adaptive_avg_pool(b: Builder, shape: Shape, input: str, **_: Any) -> str:
    if shape[2:] != (1, 1):
        raise UnsupportedError
    return b.emit("mean", input, axes=(2, 3))


@rule("scaled_dot_product_attention")
def _attention(b: Builder, shape: Shape, query: str, key: str, value: str, **options: Any) -> str:
    scaled = b.binary("mul", query, options["scale"] or b.shape(query)[-1] ** -0.5)
    scores = b.binary("matmul", scaled, _transpose(b, shape, key, -2, -1))
    if options["attn_mask"] is not None:
        scores = b.binary("add", scores, options["attn_mask"])
    return b.binary("matmul", b.emit("softmax", scores), value)


# Normalisation


def _affine(b: Builder, x: str, weight: Tensor | None, bias: Tensor | None, trailing_axes: int = 0) -> str:
    steps: list[tuple[Op, Tensor | None]] = [("mul", weight), ("add", bias)]
    for op, constant in steps:
        if constant is not None:
            x = b.binary(op, x, constant.reshape(*constant.shape, *[1] * trailing_axes))
    return x


def _standardise(b: Builder, x: str, axes: tuple[int, ...], eps: float) -> str:
    centred = _sub(b, b.shape(x), x, b.emit("mean", x, axes=axes))
    variance = b.emit("mean", b.binary("mul", centred, centred), axes=axes)
    return b.binary("div", centred, b.emit("sqrt", b.binary("add", variance, eps)))


@rule("batch_norm")
def _batch_norm(
    b: Builder, shape: Shape, input: str, weight: Tensor | None, bias: Tensor | None, **kept: Any
) -> str:
    gain = (1 if weight is None else weight) / (kept["running_var"] + kept["eps"]).sqrt()
    return _affine(
        b, input, gain, (0 if bias is None else bias) - gain * kept["running_mean"], len(shape) - 2
    )


@rule("layer_norm")
def _layer_norm(
    b: Builder, shape: Shape, input: str, normalized_shape: Shape, eps: float, **options: Any
) -> str:
    axes = tuple(range(len(shape) - len(normalized_shape), len(shape)))
    return _affine(b, _standardise(b, input, axes, eps), options["weight"], options["bias"])


@rule("group_norm")
def _group_norm(b: Builder, shape: Shape, input: str, num_groups: int, eps: float, **options: Any) -> str:
    groups = b.reshape(input, (shape[0], num_groups, torch.Size(shape[1:]).numel() // num_groups))
    standard = b.reshape(_standardise(b, groups, (2,), eps), shape)
    return _affine(b, standard, options["weight"], options["bias"], len(shape) - 2)


# Moving values about


@rule("alias", "clone", "contiguous", "detach", "dropout", "expand", "expand_as", "to")
def _identity(b: Builder, shape: Shape, input: str, **_: Any) -> str:
    # An expanded tensor is left for the next operation to broadcast.
    return input


@rule("flatten", "reshape", "squeeze", "unflatten", "unsqueeze", "view")
def _reshape(b: Builder, result: Shape, input: str, **_: Any) -> str:
    return b.reshape(input, result)


@rule("permute")
def _permute(b: Builder, _: Shape, input: str, dims: Sequence[int]) -> str:
    order = tuple(b.axis(input, axis) for axis in dims)
    return input if list(order) == sorted(order) else b.emit("transpose", input, axes=order)


@rule("transpose")
def _transpose(b: Builder, shape: Shape, input: str, dim0: int, dim1: int) -> str:
    order = list(range(len(b.shape(input))))
    order[dim0], order[dim1] = order[dim1], order[dim0]
    return _permute(b, shape, input, order)


@rule("cat")
def _cat(b: Builder, _: Shape, tensors: Sequence[Operand], dim: int) -> Operand:
    return b.emit("concat", *tensors, axes=(b.axis(tensors[0], dim),)) if len(tensors) > 1 else tensors[0]


@rule("stack")
def _stack(b: Builder, shape: Shape, tensors: Sequence[str], dim: int) -> Operand:
    axis = dim % len(shape)
    return _cat(b, shape, [b.reshape(part, (*shape[:axis], 1, *shape[axis + 1 :])) for part in tensors], axis)


def _narrow(b: Builder, x: str, dim: int, start: int, length: int) -> str:
    axis, whole = b.axis(x, dim), b.shape(x)
    if length == whole[axis]:
        return x
    shape = (*whole[:axis], length, *whole[axis + 1 :])
    return b.emit("slice", x, axes=(axis,), start=start % whole[axis], shape=shape)


@rule("slice")
def _slice(b: Builder, shape: Shape, input: str, dim: int, start: int | None, step: int, **_: Any) -> str:
    if step != 1:
        raise UnsupportedError
    return _narrow(b, input, dim, start or 0, shape[dim])


@rule("select")
def _select(b: Builder, shape: Shape, input: str, dim: int, index: int) -> str:
    return b.reshape(_narrow(b, input, dim, index, 1), shape)


@rule("unbind")
def _unbind(b: Builder, shapes: list[Shape], input: str, dim: int) -> list[str]:
    return [_select(b, shape, input, dim, index) for index, shape in enumerate(shapes)]


@rule("chunk", "split", "split_with_sizes")
def _split(b: Builder, shapes: list[Shape], input: str, dim: int, **_: Any) -> list[str]:
    lengths = [shape[dim] for shape in shapes]
    return [_narrow(b, input, dim, sum(lengths[:index]), length) for index, length in enumerate(lengths)]

"""Convolutions, linear layers and attention."""

from typing import Any

import torch
from torch import Tensor

from leafmobile.compiler.frontend.builder import Builder, Operand
from leafmobile.compiler.frontend.lowering.movement import transpose
from leafmobile.compiler.frontend.lowering.padding import Padded, windowed
from leafmobile.compiler.frontend.lowering.registry import UnsupportedError, rule
from leafmobile.compiler.signature import Shape


def _constant_weights(weight: Operand, bias: Operand | None) -> tuple[Tensor, Tensor]:
    if not (isinstance(weight, Tensor) and isinstance(bias, Tensor | None)):
        raise UnsupportedError("its weights depend on the input")
    return weight, torch.zeros(len(weight)) if bias is None else bias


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
    weight, bias = _constant_weights(weight, bias)
    if isinstance(window["padding"], str):
        # Where "same" is uneven, the larger half comes after, and `windowed` adds that by itself.
        reaches = (step * (side - 1) for step, side in zip(window["dilation"], weight.shape[2:], strict=True))
        window["padding"] = [reach // 2 * (window["padding"] == "same") for reach in reaches]
    x, reach = windowed(b, shape, input, weight.shape[2:], **window)
    return b.emit("conv", x, weight, bias, window=reach, groups=groups)


@rule("conv1d")
def _conv1d(
    b: Builder, shape: Shape, input: str, weight: Tensor, bias: Tensor | None, groups: int, **window: Any
) -> str:
    row = b.reshape(input, (*b.shape(input)[:2], 1, b.shape(input)[2]))
    window = {
        name: value if isinstance(value, str) else (int(name != "padding"), *value)
        for name, value in window.items()
    }
    return b.reshape(
        _conv2d(b, (*shape[:2], 1, shape[2]), row, weight[:, :, None], bias, groups, **window), shape
    )


@rule("convolution")
def _convolution(b: Builder, shape: Shape, transposed: bool, output_padding: Shape, **arguments: Any) -> str:
    if transposed or len(shape) > 4:
        raise UnsupportedError("it is transposed or three-dimensional")
    return (_conv2d if len(shape) == 4 else _conv1d)(b, shape, **arguments)


@rule("linear")
def _linear(b: Builder, _: Shape, input: str, weight: Tensor, bias: Tensor | None) -> str:
    return b.emit("linear", input, *_constant_weights(weight, bias))


@rule("addmm")
def _addmm(
    b: Builder, shape: Shape, input: Tensor, mat1: str, mat2: Tensor, beta: float, alpha: float
) -> str:
    return _linear(b, shape, mat1, alpha * mat2.T, beta * input)


@rule("scaled_dot_product_attention")
def _attention(b: Builder, shape: Shape, query: str, key: str, value: str, **options: Any) -> str:
    scaled = b.binary("mul", query, options["scale"] or b.shape(query)[-1] ** -0.5)
    scores = b.binary("matmul", scaled, transpose(b, shape, key, -2, -1))
    if options["attn_mask"] is not None:
        scores = b.binary("add", scores, options["attn_mask"])
    return b.binary("matmul", b.emit("softmax", scores), value)

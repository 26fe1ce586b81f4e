"""Arithmetic on each element, and matrix products."""

from dataclasses import dataclass
from typing import Any

import torch

from leafmobile.compiler.frontend.builder import Builder, Operand
from leafmobile.compiler.frontend.lowering.registry import Deferred, UnsupportedError, rule
from leafmobile.compiler.signature import Shape


@dataclass(frozen=True)
class Expanded(Deferred):
    """Arithmetic broadcasts by itself."""

    TAKEN_OVER_BY = {"add", "sub", "mul", "div"}  # noqa: RUF012

    tensor: str
    shape: Shape

    def emit(self, b: Builder) -> str:
        own = (1,) * (len(self.shape) - len(b.shape(self.tensor))) + b.shape(self.tensor)
        return b.binary(
            "mul", self.tensor, torch.ones([new // old for new, old in zip(self.shape, own, strict=True)])
        )


@rule("expand", "expand_as", "broadcast_to")
def _expand(b: Builder, shape: Shape, input: str, **_: Any) -> str | Expanded:
    return input if b.shape(input) == shape else Expanded(input, shape)


def _operands(b: Builder, shape: Shape, *operands: Operand | Expanded) -> list[Operand]:
    """Unexpanded, if broadcasting still gives the result's shape."""
    small = [each.tensor if isinstance(each, Expanded) else each for each in operands]
    if torch.broadcast_shapes(*map(b.shape, small)) == shape:
        return small
    return [each.emit(b) if isinstance(each, Expanded) else each for each in operands]


def add(b: Builder, first: Operand, second: Operand, factor: float = 1) -> str:
    """`first + factor * second`"""
    if factor != 1:
        second = b.binary("mul", second, factor) if isinstance(second, str) else second * factor
    return b.binary("add", first, second)


@rule("add")
def _add(b: Builder, shape: Shape, input: Operand, other: Operand, alpha: float = 1) -> str:
    first, second = _operands(b, shape, input, other)
    return add(b, first, second, alpha)


@rule("sub")
def _sub(b: Builder, shape: Shape, input: Operand, other: Operand, alpha: float = 1) -> str:
    return _add(b, shape, input, other, -alpha)


@rule("rsub")
def _rsub(b: Builder, _: Shape, input: Operand, other: Operand, alpha: float = 1) -> str:
    return add(b, other, input, -alpha)


@rule("neg")
def _neg(b: Builder, _: Shape, input: str) -> str:
    return b.binary("mul", input, -1)


@rule("mul")
def _mul(b: Builder, shape: Shape, input: Operand, other: Operand) -> str:
    return b.binary("mul", *_operands(b, shape, input, other))


@rule("div")
def _div(b: Builder, shape: Shape, input: Operand, other: Operand, rounding_mode: str | None = None) -> str:
    if rounding_mode:
        raise UnsupportedError("it rounds")
    first, second = _operands(b, shape, input, other)
    return b.binary("div", first, second) if isinstance(second, str) else b.binary("mul", first, 1 / second)


@rule("addcmul")
def _addcmul(b: Builder, _: Shape, input: Operand, tensor1: Operand, tensor2: Operand, value: float) -> str:
    return add(b, input, b.binary("mul", tensor1, tensor2), value)


@rule("reciprocal")
def _reciprocal(b: Builder, _: Shape, input: str) -> str:
    return b.binary("div", 1.0, input)


@rule("sqrt")
def _sqrt(b: Builder, _: Shape, input: str) -> str:
    return b.emit("sqrt", input)


@rule("rsqrt")
def _rsqrt(b: Builder, _: Shape, input: str) -> str:
    return b.binary("div", 1.0, b.emit("sqrt", input))


@rule("pow", "square")
def _pow(b: Builder, shape: Shape, input: str, exponent: float = 2) -> str:
    if exponent in (0.5, -0.5):
        return (_sqrt if exponent > 0 else _rsqrt)(b, shape, input)
    if exponent not in (1, 2, 3):
        raise UnsupportedError(f"the exponent is {exponent}")
    return input if exponent == 1 else b.binary("mul", _pow(b, shape, input, exponent - 1), input)


@rule("abs")
def absolute(b: Builder, _: Shape, input: str) -> str:
    return add(b, b.binary("mul", b.emit("relu", input), 2), input, -1)


@rule("maximum")
def _maximum(b: Builder, _: Shape, input: Operand, other: Operand) -> str:
    return add(b, b.emit("relu", add(b, input, other, -1)), other)


@rule("matmul", "mm", "bmm")
def _matmul(b: Builder, _: Shape, input: Operand, **second: Operand) -> str:
    return b.binary("matmul", input, *second.values())

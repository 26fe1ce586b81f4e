"""Means, sums, maxima and norms over some axes."""

from collections.abc import Sequence
from math import prod
from typing import Any

from leafmobile.compiler.frontend.builder import Builder
from leafmobile.compiler.frontend.lowering.arithmetic import absolute, add
from leafmobile.compiler.frontend.lowering.registry import UnsupportedError, rule
from leafmobile.compiler.signature import Shape


def _axes(b: Builder, input: str, dim: int | Sequence[int] | None) -> tuple[int, ...]:
    axes = tuple(sorted(b.axis(input, axis) for axis in ([dim] if isinstance(dim, int) else dim or ())))
    if not axes:
        raise UnsupportedError("it reduces over the whole batch")
    return axes


def _count(b: Builder, input: str, dim: Sequence[int]) -> int:
    return prod(b.shape(input)[axis] for axis in dim)


@rule("mean")
def _mean(b: Builder, shape: Shape, input: str, dim: Sequence[int] | None = None, **_: Any) -> str:
    return b.reshape(b.emit("mean", input, axes=_axes(b, input, dim)), shape)


@rule("sum")
def _sum(b: Builder, shape: Shape, input: str, dim: Sequence[int] = (), **_: Any) -> str:
    return b.binary("mul", _mean(b, shape, input, dim), float(_count(b, input, dim)))


@rule("amax")
def _amax(b: Builder, shape: Shape, input: str, dim: int | Sequence[int], **_: Any) -> str:
    return b.reshape(b.emit("max", input, axes=_axes(b, input, dim)), shape)


@rule("max")
def _max_with_indices(b: Builder, shapes: list[Shape], input: str, dim: int, **_: Any) -> list[str | None]:
    return [_amax(b, shapes[0], input, dim), None]


@rule("linalg_vector_norm")
def _norm(b: Builder, shape: Shape, input: str, ord: float, dim: Sequence[int], **_: Any) -> str:
    if ord == 1:
        return _sum(b, shape, absolute(b, shape, input), dim)
    if ord != 2:
        raise UnsupportedError(f"its order is {ord}")
    return b.emit("sqrt", _sum(b, shape, b.binary("mul", input, input), dim))


@rule("var")
def _variance(b: Builder, shape: Shape, input: str, dim: Sequence[int], **options: Any) -> str:
    correction = options.get("unbiased", options.get("correction"))
    count = _count(b, input, dim)
    centred = add(b, input, b.emit("mean", input, axes=_axes(b, input, dim)), -1)
    mean_square = _mean(b, shape, b.binary("mul", centred, centred), dim)
    return b.binary("mul", mean_square, count / (count - (1 if correction is None else correction)))


@rule("std")
def _deviation(b: Builder, shape: Shape, **arguments: Any) -> str:
    return b.emit("sqrt", _variance(b, shape, **arguments))

"""Padding, which costs nothing where a convolution or a pool can take it over."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from leafmobile.compiler.frontend.builder import Builder, Operand
from leafmobile.compiler.frontend.lowering.movement import narrow
from leafmobile.compiler.frontend.lowering.registry import Deferred, rule
from leafmobile.compiler.ir.graph import Window
from leafmobile.compiler.signature import Shape


@dataclass(frozen=True)
class Padded(Deferred):
    """A feature map with a constant border."""

    TAKEN_OVER_BY = {"conv2d", "convolution", "max_pool2d", "max_pool2d_with_indices", "avg_pool2d"}  # noqa: RUF012

    tensor: str
    padding: tuple[int, int, int, int] = (0, 0, 0, 0)
    """Top, bottom, left, right."""
    fill: float = 0

    def emit(self, b: Builder) -> str:
        top, bottom, left, right = self.padding
        return _pad_axes(b, self.tensor, (left, right, top, bottom), "constant", self.fill)


@rule("pad", "constant_pad_nd")
def _pad(
    b: Builder, shape: Shape, input: str, pad: Sequence[int], mode: str = "constant", value: float | None = 0
) -> str | Padded:
    if mode == "constant" and len(shape) == 4 and min(pad) >= 0 and not any(pad[4:]):
        left, right, top, bottom, *_ = (*pad, 0, 0)
        return Padded(input, (top, bottom, left, right), value or 0)
    return _pad_axes(b, input, pad, mode, value or 0)


def _pad_axes(b: Builder, x: str, pad: Sequence[int], mode: str, fill: float) -> str:
    """`pad` has two numbers for each axis, from the last. A negative one cuts."""
    for pair, (before, after) in enumerate(zip(pad[::2], pad[1::2], strict=True)):
        axis = b.axis(x, -1 - pair)
        x = narrow(b, x, axis, max(-before, 0), b.shape(x)[axis] + min(before, 0) + min(after, 0))
        length = b.shape(x)[axis]
        parts = [
            *_border(b, x, axis, range(-before, 0), mode, fill),
            x,
            *_border(b, x, axis, range(length, length + after), mode, fill),
        ]
        if len(parts) > 1:
            x = b.emit("concat", *parts, axes=(axis,))
    return x


def _border(b: Builder, x: str, axis: int, positions: range, mode: str, fill: float) -> list[Operand]:
    """The slices that lie at these positions outside the tensor."""
    shape = b.shape(x)
    if mode == "constant":
        return [torch.full((*shape[:axis], len(positions), *shape[axis + 1 :]), fill)] if positions else []
    last = shape[axis] - 1
    sources = {
        "reflect": [last - abs(last - abs(each)) for each in positions],
        "replicate": [min(max(each, 0), last) for each in positions],
        "circular": [each % shape[axis] for each in positions],
    }
    return [narrow(b, x, axis, source, 1) for source in sources[mode]]


def windowed(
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
        source = Padded(source.emit(b), fill=fill)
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

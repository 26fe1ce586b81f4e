"""Batch, layer and group norms."""

from typing import Any

import torch
from torch import Tensor

from leafmobile.compiler.frontend.builder import Builder
from leafmobile.compiler.frontend.lowering.arithmetic import add
from leafmobile.compiler.frontend.lowering.registry import IN_TRAINING_MODE, UnsupportedError, rule
from leafmobile.compiler.ir.graph import Op
from leafmobile.compiler.signature import Shape


def _affine(b: Builder, x: str, weight: Tensor | None, bias: Tensor | None, trailing_axes: int = 0) -> str:
    steps: list[tuple[Op, Tensor | None]] = [("mul", weight), ("add", bias)]
    for op, constant in steps:
        if constant is not None:
            x = b.binary(op, x, constant.reshape(*constant.shape, *[1] * trailing_axes))
    return x


def _standardise(b: Builder, x: str, axes: tuple[int, ...], eps: float) -> str:
    centred = add(b, x, b.emit("mean", x, axes=axes), -1)
    variance = b.emit("mean", b.binary("mul", centred, centred), axes=axes)
    return b.binary("div", centred, b.emit("sqrt", b.binary("add", variance, eps)))


@rule("batch_norm")
def _batch_norm(
    b: Builder, shape: Shape, input: str, weight: Tensor | None, bias: Tensor | None, **kept: Any
) -> str:
    if kept.get("training"):
        raise UnsupportedError(IN_TRAINING_MODE)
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


@rule("_native_batch_norm_legit_no_training")
def _batch_norm_with_statistics(b: Builder, shapes: list[Shape], **arguments: Any) -> list[str | None]:
    return [_batch_norm(b, shapes[0], **arguments), None, None]


@rule("native_layer_norm")
def _layer_norm_with_statistics(b: Builder, shapes: list[Shape], **arguments: Any) -> list[str | None]:
    return [_layer_norm(b, shapes[0], **arguments), None, None]

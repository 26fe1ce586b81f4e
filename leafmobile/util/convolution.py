"""A way around a fault in PyTorch's convolutions on x86 processors (pytorch/pytorch#136348).

The gradient for the weights or the bias of a strided 1x1 convolution writes past the end of a buffer when
the input is channels-last and has few channels. Taking every n-th pixel first, and then convolving with no
stride, gives the same numbers through another kernel.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

Pair = int | Sequence[int]


def safe_conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Pair = 1,
    padding: Pair | str = 0,
    dilation: Pair = 1,
    groups: int = 1,
) -> Tensor:
    """`torch.conv2d`, with its argument names."""
    down, across = _pair(stride)
    if weight.shape[2:] == (1, 1) and down * across > 1 and input.is_cpu and not isinstance(padding, str):
        top, left = _pair(padding)
        padded = functional.pad(input, (left, left, top, top)) if top or left else input
        return torch.conv2d(padded[..., ::down, ::across], weight, bias, groups=groups)
    return torch.conv2d(input, weight, bias, stride, padding, dilation, groups)


class SafeConvolutions(TorchFunctionMode):
    """In this context, every network's convolutions go through `safe_conv2d`, whatever layers call them."""

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        return (safe_conv2d if function is torch.conv2d else function)(*args, **kwargs or {})


def _pair(value: Pair) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else (value[0], value[-1])

"""The pieces that the stems and the units share."""

import torch
from torch import Tensor, nn


def conv(
    channels: int,
    out: int,
    kernel: int | tuple[int, int] = 1,
    stride: int = 1,
    groups: int = 1,
    relu: bool = True,
) -> nn.Sequential:
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    return nn.Sequential(
        nn.Conv2d(channels, out, kernel, stride, (height // 2, width // 2), groups=groups, bias=False),
        nn.BatchNorm2d(out),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


def depthwise(channels: int, kernel: int = 3, stride: int = 1, relu: bool = False) -> nn.Sequential:
    return conv(channels, channels, kernel, stride, groups=channels, relu=relu)


def halving_max_pool() -> nn.Module:
    # With PyTorch's usual padding TFLite needs a PADV2 first, which XNNPACK does not take.
    return nn.MaxPool2d(3, 2, ceil_mode=True)


class Branches(nn.ModuleList):
    """Each reads the same input, and their channels are joined."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self], 1)

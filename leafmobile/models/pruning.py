"""Removing a pretrained network's least important channels, by their batch-norm gains (Liu et al. 2017)."""

from typing import Any

import torch
from torch import Tensor, nn


@torch.no_grad()
def prune_expansion(block: Any, width: int) -> None:
    """Of one of timm's inverted residual blocks, keep at most `width` inner channels."""
    gains = block.bn3.weight / (block.bn3.running_var + block.bn3.eps).sqrt()
    effects = block.bn2.weight.abs() * (block.conv_pwl.weight.flatten(1) * gains[:, None]).norm(dim=0)
    kept = _largest(effects, width)
    _keep_outputs(block.conv_pw, block.bn1, kept)
    _keep_outputs(block.conv_dw, block.bn2, kept)
    block.conv_dw.in_channels = block.conv_dw.groups = block.conv_pwl.in_channels = len(kept)
    block.conv_pwl.weight = nn.Parameter(block.conv_pwl.weight[:, kept])


@torch.no_grad()
def prune_last_layer(conv: nn.Conv2d, norm: nn.BatchNorm2d, width: int) -> None:
    _keep_outputs(conv, norm, _largest(norm.weight.abs(), width))


def _largest(scores: Tensor, count: int) -> Tensor:
    return scores.topk(min(count, len(scores))).indices.sort().values


def _keep_outputs(conv: nn.Conv2d, norm: Any, kept: Tensor) -> None:
    conv.out_channels = norm.num_features = len(kept)
    conv.weight = nn.Parameter(conv.weight[kept])
    norm.weight, norm.bias = nn.Parameter(norm.weight[kept]), nn.Parameter(norm.bias[kept])
    norm.running_mean, norm.running_var = norm.running_mean[kept], norm.running_var[kept]

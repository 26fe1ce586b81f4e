"""The part of a network that turns pixels into features."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any, Protocol

import torch
from torch import Tensor, nn


class Backbone(Protocol):
    """A `torch.nn.Module` with timm's interface and no class layer."""

    @property
    def pretrained_cfg(self) -> dict[str, Any]:
        """Its `mean` and `std` say how the backbone wants pixels normalised."""

    def parameters(self) -> Iterator[nn.Parameter]: ...

    def forward_features(self, images: Tensor) -> Tensor:
        """Normalised images to the last feature map."""

    def forward_head(self, features: Tensor) -> Tensor:
        """The last feature map to one embedding per image."""


def add_normalization(network: nn.Module, backbone: Backbone) -> None:
    """Give the network the buffers `pixel_mean` and `pixel_scale`.

    The mean is one whole number for all three colours, which int8 subtracts exactly. Fine-tuning absorbs
    the small difference from the backbone's own values.
    """
    config = backbone.pretrained_cfg
    network.register_buffer("pixel_mean", torch.tensor(255 * fmean(config["mean"])).round())
    network.register_buffer("pixel_scale", torch.tensor(1 / (255 * fmean(config["std"]))))

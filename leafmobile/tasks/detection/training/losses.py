"""R-FCN's loss, with online hard-example mining (Shrivastava et al. 2016)."""

import torch
from torch import Tensor
from torch.nn import functional

from leafmobile.models.regions.network import RegionActivations
from leafmobile.tasks.detection.training.sampling import BACKGROUND

HARD_SHARE = 0.4
OFFSET_WEIGHT = 0.25
"""Offsets are in tenths of a box, so their loss starts out several times the classes'."""


def region_loss(activations: RegionActivations, targets: Tensor, offsets: Tensor) -> Tensor:
    """Over the regions of a batch that fare worst. Most are background that teaches nothing."""
    classes = functional.cross_entropy(activations.region_logits.mT, targets, reduction="none")
    locations = functional.smooth_l1_loss(activations.offsets, offsets, reduction="none", beta=0.5).sum(2)
    losses = (classes + OFFSET_WEIGHT * locations * (targets != BACKGROUND)).flatten()
    return losses.topk(round(HARD_SHARE * len(losses))).values.mean()


def leaf_loss(activations: RegionActivations, classes: Tensor, label_smoothing: float) -> Tensor:
    """A photo with no box has the class -1, and adds nothing."""
    total = functional.cross_entropy(
        activations.logits, classes, ignore_index=-1, reduction="sum", label_smoothing=label_smoothing
    )
    return total / torch.count_nonzero(classes >= 0).clamp(min=1)

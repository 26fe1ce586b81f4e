"""How long to train, and at what rate."""

import math
from typing import NamedTuple


class Length(NamedTuple):
    photos_to_see: int
    fewest_epochs: int
    most_epochs: int


FINE_TUNING, FROM_SCRATCH = Length(75_000, 10, 30), Length(150_000, 60, 250)
GROWING_SHARE = 0.7
"""Of the epochs. The rest are at the full size, which the network has to end up suited to."""
SIDE_STEP, SMALLEST_SIDE = 32, 64
FINE_TUNING_RATE, SCRATCH_RATE, SGD_RATE = 6e-4, 3e-3, 1e-2
USUAL_WEIGHT_DECAY = {"adamw": 0.05, "sgd": 5e-4}


def default_epochs(photos: int, pretrained: bool) -> int:
    """Small sets get more passes, so that a run sees about the same number of photos."""
    length = FINE_TUNING if pretrained else FROM_SCRATCH
    return min(max(round(length.photos_to_see / photos), length.fewest_epochs), length.most_epochs)


def side_in(epoch: int, epochs: int, size: int, first_size: float) -> int:
    """Progressive resizing (Tan and Le 2021). Epochs count from 0, and the last is always at `size`."""
    grown = min(1, epoch / int(GROWING_SHARE * epochs)) if epochs > 1 else 1
    shrunk_by = SIDE_STEP * int(size * (1 - first_size) * (1 - grown) / SIDE_STEP + 0.5)
    return max(size - shrunk_by, min(size, SMALLEST_SIDE))


def default_rate(optimizer: str, pretrained: bool) -> float:
    if optimizer == "sgd":
        return SGD_RATE
    return FINE_TUNING_RATE if pretrained else SCRATCH_RATE


def rate_factor(step: int, steps: int, warm_up: float) -> float:
    """A linear warm-up, which spares pretrained weights a new head's first gradients, then a cosine."""
    risen = min(1.0, (step + 1) / (warm_up * steps)) if warm_up else 1.0
    return risen * (1 + math.cos(math.pi * step / steps)) / 2


def batches_per_epoch(photos: int, batch_size: int) -> int:
    return max(1, photos // batch_size)

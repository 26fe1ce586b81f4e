"""How long to train, and at what rate."""

import math

PHOTOS_TO_SEE = 75_000
FEWEST_EPOCHS, MOST_EPOCHS = 10, 30
FINE_TUNING_RATE, SCRATCH_RATE, SGD_RATE = 6e-4, 3e-3, 1e-2
USUAL_WEIGHT_DECAY = {"adamw": 0.05, "sgd": 5e-4}


def default_epochs(photos: int) -> int:
    """Small sets get more passes, so that a run sees about the same number of photos."""
    return min(max(round(PHOTOS_TO_SEE / photos), FEWEST_EPOCHS), MOST_EPOCHS)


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

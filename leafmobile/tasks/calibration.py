"""The photos that int8 is fitted on."""

from collections.abc import Iterator

import numpy as np

from leafmobile.data.examples import Examples
from leafmobile.data.sampling import balanced_order
from leafmobile.imaging.augment import augment
from leafmobile.imaging.pixels import Pixels

PHOTOS, BATCH = 256, 16
VIEWS_PER_PHOTO = 4


def calibration_pixels(train: Examples, seed: int) -> Iterator[Pixels]:
    """In batches. They are augmented, so that the ranges also cover other light and framing."""
    random = np.random.default_rng(seed)
    order = balanced_order(train.targets.clip(0), min(PHOTOS, VIEWS_PER_PHOTO * len(train)), random)
    return (augment(train.pixels(batch), random) for batch in np.array_split(order, -(-len(order) // BATCH)))

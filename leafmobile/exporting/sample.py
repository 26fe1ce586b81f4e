"""The images that int8 is fitted on, and those that a file is judged on."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.compiler.ir.execute import Batch, to_batch
from leafmobile.compiler.signature import Signature
from leafmobile.data.examples import BATCH_SIZE, Examples, balanced_order
from leafmobile.exporting.photos import CALIBRATION_IMAGES
from leafmobile.imaging.augment import augment, view_count, view_of
from leafmobile.imaging.pixels import Pixels
from leafmobile.tasks import task_of
from leafmobile.util.progress import track

MOST_CALIBRATION_VIEWS = 4
JUDGED_IMAGES = 512
"""Fewer photos than this are judged in several views, each of which is rounded otherwise."""


def calibration_batches(card: Card, signature: Signature, train: Examples) -> Iterator[Batch]:
    """They are augmented, so that the ranges also cover other light and framing."""
    random = np.random.default_rng(card.training.seed if card.training else 0)
    count = min(CALIBRATION_IMAGES, MOST_CALIBRATION_VIEWS * len(train))
    order = balanced_order(train.targets, count, random)
    for indices in np.array_split(order, math.ceil(count / BATCH_SIZE)):
        pixels = augment(train.pixels(indices), random)
        yield to_batch(signature, task_of(card).network_inputs(card, pixels))


def judged_batches(card: Card, photos: Examples, description: str, in_views: bool = True) -> Iterator[Pixels]:
    """All the photos as they are, and then all of them in each further view."""
    possible = view_count(card.preprocessing.height, card.preprocessing.width) if in_views else 1
    views = min(math.ceil(JUDGED_IMAGES / len(photos)), possible)
    batches = (view_of(batch, number) for number in range(views) for batch in photos.batches())
    return track(batches, description, views * math.ceil(len(photos) / BATCH_SIZE))


def spread_inputs(card: Card, photos: Examples, most: int = BATCH_SIZE) -> Sequence[np.ndarray]:
    """The network's inputs for photos from all over the set."""
    return task_of(card).network_inputs(card, photos.pixels(spread(photos, most)))


def spread(photos: Examples, most: int) -> np.ndarray:
    """Indices from all over the set."""
    return np.unique(np.linspace(0, len(photos) - 1, most, dtype=int))

"""Accuracy on photos that are turned, noisy, dark, bright or blurred."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np

from leafmobile.imaging.pixels import Pixels
from leafmobile.scoring.metrics import wilson_interval

MOST_PHOTOS = 200
NOISE = 15
"""The standard deviation, in levels of 255."""
DARK, BRIGHT = 0.5, 1.5
BLUR = 0.01
"""The standard deviation, as a share of the input's side."""


@dataclass(frozen=True)
class Robustness:
    change: str
    count: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    sure_share: float

    @classmethod
    def of(cls, change: str, right: Sequence[bool], sure: Sequence[bool]) -> Self:
        interval = wilson_interval(sum(right), len(right))
        return cls(change, len(right), fmean(right), interval, fmean(sure))


def draw_sample(count: int) -> set[int]:
    """Which of so many photos to change. Always the same ones, so that two models can be compared."""
    return set(random.Random(0).sample(range(count), min(count, MOST_PHOTOS)))


def changed(pixels: Pixels, aspect: float, seed: int) -> dict[str, Pixels]:
    """Versions of a model's input. `aspect` is the photo's width over its height, before the stretch."""
    import cv2  # slow to import, and most callers of `evaluate` want no robustness

    generator = np.random.default_rng(seed)
    side, direction = len(pixels), generator.choice([-1, 1])

    def rotated(degrees: float) -> np.ndarray:
        # Mirrored into the corners, since a tilted camera sees more scene there, and not black.
        matrix = _rotation(direction * degrees, aspect, side)
        return cv2.warpAffine(pixels, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)

    versions = {
        "rotated 15°": rotated(15),
        "rotated 30°": rotated(30),
        "noise": pixels + NOISE * generator.standard_normal(pixels.shape, np.float32),
        "dark": pixels * np.float32(DARK),
        "bright": pixels * np.float32(BRIGHT),
        "blur": cv2.GaussianBlur(pixels, (0, 0), BLUR * side),
    }
    return {change: values.round().clip(0, 255).astype(np.uint8) for change, values in versions.items()}


def _rotation(degrees: float, aspect: float, side: int) -> np.ndarray:
    """What turning the photo does to its stretched square. Turning the square would shear the leaf."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = np.array([[cos, sin / aspect], [-sin * aspect, cos]])
    centre = np.full(2, (side - 1) / 2)
    return np.c_[linear, centre - linear @ centre]

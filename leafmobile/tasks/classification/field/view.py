"""A square photo seen from another angle and distance."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from leafmobile.imaging.pixels import Pixels

TILTED_SHARE = 0.5
WIDEST_ASPECT = 1.4
"""The model's input is stretched from a photo of any shape."""


def log_uniform(low: float, high: float, random: np.random.Generator) -> float:
    return low * (high / low) ** random.random()


@dataclass(frozen=True)
class View:
    to_photo: NDArray[np.float64]
    """The affine map from the view's pixels to the photo's."""

    @classmethod
    def random(cls, size: int, span: float, random: np.random.Generator, stray: float | None = None) -> Self:
        """It shows `span` of the photo's side. Its centre strays over `stray` of it, or as far as fits."""
        quarters = random.integers(4) + (random.uniform(-0.5, 0.5) if random.random() < TILTED_SHARE else 0)
        cos, sin = np.cos(quarters * np.pi / 2), np.sin(quarters * np.pi / 2)
        sides = span * WIDEST_ASPECT ** (random.uniform(-0.5, 0.5) * np.array([1, -1]))
        linear = sides[:, None] * np.array([[cos, -sin], [sin, cos]]) * [random.choice([-1, 1]), 1]
        shift = size * random.uniform(-0.5, 0.5, 2) * (np.abs(1 - sides) if stray is None else stray)
        middle = np.full(2, (size - 1) / 2)
        return cls(np.c_[linear, middle + shift - linear @ middle])

    def of_photo(self, pixels: Pixels) -> Pixels:
        # Cubic, because bilinear would make training photos softer than real ones.
        return self._warp(pixels, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)

    def paste(self, pixels: Pixels, opacity: NDArray[np.float32], scene: Pixels) -> Pixels:
        opacity = self._warp(opacity, cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)
        return np.asarray(cv2.blendLinear(self.of_photo(pixels), scene, opacity, 1 - opacity))

    def _warp(self, image: np.ndarray, filter: int, border: int) -> np.ndarray:
        flags = filter | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, self.to_photo, image.shape[:2], flags=flags, borderMode=border)

"""CIELAB, in which both the outline and the lesions are judged."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from leafmobile.imaging.lesions.masks import Mask
from leafmobile.imaging.pixels import Pixels

Plane = NDArray[np.floating]


class Lab(NamedTuple):
    lightness: Plane
    """0 to 100."""
    a: Plane
    """From green, below zero, to red."""
    b: Plane
    """From blue, below zero, to yellow."""

    @classmethod
    def of(cls, pixels: Pixels, blur: float) -> "Lab":
        smooth = cv2.GaussianBlur(pixels.astype(np.float32) / 255, (0, 0), blur)
        return cls(*np.array(cv2.split(cv2.cvtColor(smooth, cv2.COLOR_RGB2LAB)), np.float32))

    def median(self, where: Mask) -> tuple[float, float, float]:
        lightness, a, b = (float(np.median(plane[where])) for plane in self)
        return lightness, a, b

    def hue(self) -> Plane:
        """In degrees: brown is near 60, yellow near 100 and green near 130."""
        return np.degrees(np.arctan2(self.b, self.a)) % 360

    def shade(self, lit: float) -> Plane:
        """What a surface's `a` and `b` are multiplied by, as shade takes its lightness from `lit` to ours."""
        return (self.lightness + 16) / (lit + 16)

    def green(self) -> Mask:
        """From yellowish green to bluish green, and neither grey nor black."""
        return (self.a < -4) & (self.a < -0.2 * self.b) & (self.a < 1.5 * self.b)

"""What a leaf lies on, and how each pixel departs from that."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafmobile.imaging.lesions.cleaning import brightened
from leafmobile.imaging.lesions.colour import Lab, Plane
from leafmobile.imaging.lesions.masks import Mask, rim
from leafmobile.imaging.pixels import Pixels

WORKING_AREA = 512 * 256
"""Larger photos are reduced to so many pixels, which is what the sizes in pixels are chosen for."""

LEAF_GREEN = 0.14
LEAF_BROWN = 0.28
"""Tints that shadows on the ground seldom reach."""

_BLACK_GROUND = 15  # lightness


@dataclass(frozen=True)
class Contrast:
    """A photo against its ground. Tints are about zero on the ground, in the light and in the shade."""

    lab: Lab
    shade: Plane
    """1 where the pixel is as light as the ground."""
    green: Plane
    brown: Plane
    """Any warm tint, from yellow to purplish red."""
    lit_on_black: Mask
    ground_is_green: bool
    """As when a leaf fills the photo. What stands out from it then is a lesion, and no leaf."""

    @classmethod
    def of(cls, pixels: Pixels) -> "Contrast":
        lab = Lab.of(brightened(pixels), blur=1)
        lightness, a, b = lab.median(_bare_rim(lab))
        shade = lab.shade(lightness)
        # Beyond 1.2 a pixel is no longer the ground in a better light, and black has no colour to scale.
        scale = np.minimum(shade, 1.2)
        redder = (lab.a - a * scale) / (lab.lightness + 22)
        yellower = (lab.b - b * scale) / (lab.lightness + 22)
        # The colour of the deepest shadows is noise, and light that has come through the leaf.
        green = (0.43 * yellower - 0.9 * redder) * np.clip((lab.lightness - 2) / 14, 0, 1)
        brown = np.maximum(0.7 * (redder + yellower), 0.9 * redder) * np.clip((lab.lightness - 2) / 10, 0, 1)
        lit_on_black = (lightness < _BLACK_GROUND) & (lab.lightness > lightness + 22)
        return cls(lab, shade, green, brown, lit_on_black, ground_is_green=a < -9 and a < 2 * b)


def reduced(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    scale = (WORKING_AREA / (height * width)) ** 0.5
    if scale >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def _bare_rim(lab: Lab) -> Mask:
    """The photo's rim, less what a leaf covers of it."""
    whole = rim(lab.a.shape, 4)
    bare = whole & (lab.a - 0.4 * lab.b > -10)
    return bare if bare.sum() > 0.1 * whole.sum() else whole

"""Telling a leaf's diseased tissue from its healthy tissue."""

from dataclasses import dataclass
from math import atan2, cos, hypot, radians, sin
from typing import Literal

import cv2
import numpy as np
from skimage.filters import threshold_otsu

from leafmobile.imaging.lesions.cleaning import brightened, normalise, wiener
from leafmobile.imaging.lesions.colour import Lab, Plane
from leafmobile.imaging.lesions.masks import (
    SMALLEST_LESION,
    Mask,
    depth,
    filled,
    grown,
    pieces_holding,
    shrunk,
    without_specks,
)
from leafmobile.imaging.pixels import Pixels

Threshold = int | Literal["otsu"]
"""For the paper's method: a grey level, which it fixes at 125, or Otsu's."""

_HEALTHY_HUES = radians(108), radians(126)
"""A leaf that is yellower than this is no measure of health, and one that is bluer has veins in it."""

_LEAF_AREA = 80_000  # pixels; on a larger leaf, the sizes in pixels grow with it


@dataclass(frozen=True)
class _Green:
    """The colour of a leaf's healthy tissue. The defaults serve a leaf that has none left."""

    lightness: float = 50
    a: float = -14
    b: float = 26


def find_lesions(pixels: Pixels, leaf: Mask, threshold: Threshold | None = None) -> Mask:
    """Tissue that has turned from the leaf's own green, or with a `threshold`, the paper's lesions."""
    if not leaf.any():
        return leaf
    if threshold is not None:
        return _dark_and_not_green(normalise(wiener(pixels)), leaf, threshold)
    scale = max(1, (leaf.sum() / _LEAF_AREA) ** 0.5)
    lab = Lab.of(brightened(wiener(pixels)), blur=0.8 * scale)
    living = leaf & lab.green()
    green = _Green(*lab.median(living)) if living.sum() > 0.1 * leaf.sum() else _Green()
    browning = _browning(lab, green)
    step = round(scale)
    inward, margin = depth(leaf), 0.03 * leaf.sum() ** 0.5
    turned = leaf & ((browning > 1) | _faded(lab, green) | _black(lab, green) | _yellow(lab))
    turned = grown(shrunk(turned, step), step) & _blade(inward, margin)  # without veins
    lesions = pieces_holding(turned, _unlike_shadow(lab, green, inward, margin), SMALLEST_LESION * scale**2)
    lesions = shrunk(grown(lesions, step), step)
    # The middle of an old spot is often grey or white.
    return without_specks(leaf & (lesions | filled(lesions) & ~living), SMALLEST_LESION)


def _browning(lab: Lab, green: _Green) -> Plane:
    """How far a colour lies from the healthy hue towards red; 1 is a lesion.

    Shade and glare move a colour along its hue, towards grey, and so leave this near zero.
    """
    hue = float(np.clip(atan2(abs(green.b), green.a), *_HEALTHY_HUES))
    return (lab.a * sin(hue) - lab.b * cos(hue)) / (9.5 * (hypot(green.a, green.b) / 40) ** 0.35)


def _faded(lab: Lab, green: _Green) -> Mask:
    """Dead tissue that is too grey to count as brown. Glare is as grey, but lighter or bluer."""
    expected = min(green.a, -8) * np.minimum(lab.shade(green.lightness), 1)
    lost = lab.a - expected > np.maximum(-0.7 * expected, 8)
    return lost & (lab.b > -1) & (lab.lightness > 12) & (lab.lightness < green.lightness + 5)


def _black(lab: Lab, green: _Green) -> Mask:
    """The shade in a fold keeps a trace of green, and on a dull leaf cannot be told from a spot."""
    black = (lab.lightness < 0.5 * green.lightness) & (lab.a > -1.5) & (green.a < -13)
    return grown(shrunk(black, 2), 3) & (lab.lightness < 0.7 * green.lightness)


def _yellow(lab: Lab) -> Mask:
    """Pure yellow lies too near a yellowish green for `_browning`."""
    return (lab.a > -0.26 * lab.b) & (lab.b > 38) & (lab.lightness > 52)


def _blade(inward: Plane, margin: float) -> Mask:
    """The leaf without its stalk, which is often brown."""
    core = inward > min(margin, inward.max() / 2)
    return depth(~core) < 1.5 * margin


def _unlike_shadow(lab: Lab, green: _Green, inward: Plane, margin: float) -> Mask:
    """The outline may take in a sliver of shadow, so the duller a pixel, the deeper it must lie."""
    dull = (lab.lightness < 0.75 * green.lightness) & (lab.b < 12)
    needed = np.where(lab.lightness > green.lightness, 2, np.where(dull, 2 * margin, margin))
    return inward > np.minimum(needed, inward.max() / 2)


def _dark_and_not_green(pixels: Pixels, leaf: Mask, threshold: Threshold) -> Mask:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    hue = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)[..., 0]  # in half degrees
    level = threshold_otsu(grey[leaf]) if threshold == "otsu" else threshold
    return without_specks(leaf & (grey <= level) & ((hue < 30) | (hue > 90)), SMALLEST_LESION)

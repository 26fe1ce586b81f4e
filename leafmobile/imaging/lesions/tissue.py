"""Telling a leaf's diseased tissue from its healthy tissue."""

from dataclasses import dataclass
from math import atan2, cos, degrees, hypot, radians, sin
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

_BLUEST_HUE = radians(126)
"""Against a bluer green than this, a leaf's own veins would count as lesions."""

_LEAF_AREA = 80_000  # pixels; on a larger leaf, the sizes in pixels grow with it
_LEAST_GREEN = 0.1  # of the leaf, to take its colour from


@dataclass(frozen=True)
class _Green:
    """The colour of a leaf's healthy tissue. The defaults serve a leaf that has none left."""

    lightness: float = 50
    a: float = -14
    b: float = 26

    @classmethod
    def of(cls, lab: Lab, leaf: Mask, living: Mask) -> "_Green":
        return cls(*lab.median(living)) if living.sum() > _LEAST_GREEN * leaf.sum() else cls()

    @property
    def hue(self) -> float:
        return min(atan2(abs(self.b), self.a), _BLUEST_HUE)


def lesions_by_own_colour(pixels: Pixels, leaf: Mask) -> Mask | None:
    """Tissue that has turned from the leaf's own green, in a white-balanced photo.

    None for a leaf that is yellow all over, which may be its nature as well as a disease.
    """
    lab = _smoothed(pixels, leaf)
    hue = lab.hue()
    # Dark olive tissue still holds chlorophyll. Light tissue of the same hue has lost it.
    living = (
        leaf & (lab.a < -2) & (hue > np.interp(lab.lightness, [40, 60, 80], [97, 105, 110])) & (hue < 214)
    )
    if living.sum() <= _LEAST_GREEN * leaf.sum() < (leaf & (hue > 92)).sum():
        return None
    green = _Green.of(lab, leaf, living)
    paled = (lab.lightness > green.lightness + 8) & (hue < degrees(green.hue) - 10) & (lab.b > 12)
    return _lesions((_browning(lab, green, green.hue) > 1) | paled, lab, green, leaf, living)


def find_lesions(pixels: Pixels, leaf: Mask) -> Mask:
    """The lesions that a detector takes as input, for any photo, by fixed limits of hue.

    Stored detectors were trained on these masks, so a change here would change their answers.
    """
    if not leaf.any():
        return leaf
    lab = _smoothed(pixels, leaf)
    living = leaf & lab.green()
    green = _Green.of(lab, leaf, living)
    yellow = (lab.a > -0.26 * lab.b) & (lab.b > 38) & (lab.lightness > 52)
    return _lesions(
        (_browning(lab, green, max(green.hue, radians(108))) > 1) | yellow, lab, green, leaf, living
    )


def lesions_by_threshold(pixels: Pixels, leaf: Mask, threshold: Threshold) -> Mask:
    """The paper's method: what is dark and not green."""
    pixels = normalise(wiener(pixels))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    hue = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)[..., 0]  # in half degrees
    level = threshold_otsu(grey[leaf]) if threshold == "otsu" else threshold
    return without_specks(leaf & (grey <= level) & ((hue < 30) | (hue > 90)), SMALLEST_LESION)


def _scale(leaf: Mask) -> float:
    return max(1, (leaf.sum() / _LEAF_AREA) ** 0.5)


def _smoothed(pixels: Pixels, leaf: Mask) -> Lab:
    return Lab.of(brightened(wiener(pixels)), blur=0.8 * _scale(leaf))


def _lesions(discoloured: Mask, lab: Lab, green: _Green, leaf: Mask, living: Mask) -> Mask:
    """Add grey and black tissue, and leave out veins, the stalk and shadows at the margin."""
    scale = _scale(leaf)
    step = round(scale)
    inward, margin = depth(leaf), 0.03 * leaf.sum() ** 0.5
    turned = leaf & (discoloured | _faded(lab, green) | _black(lab, green))
    turned = grown(shrunk(turned, step), step) & _blade(inward, margin)
    lesions = pieces_holding(turned, _unlike_shadow(lab, green, inward, margin), SMALLEST_LESION * scale**2)
    lesions = shrunk(grown(lesions, step), step)
    # The middle of an old spot is often grey or white.
    return without_specks(leaf & (lesions | filled(lesions) & ~living), SMALLEST_LESION)


def _browning(lab: Lab, green: _Green, hue: float) -> Plane:
    """How far a colour lies from the healthy `hue` towards red; 1 is a lesion.

    Shade and glare move a colour along its hue, towards grey, and so leave this near zero.
    """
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


def _blade(inward: Plane, margin: float) -> Mask:
    """The leaf without its stalk, which is often brown."""
    core = inward > min(margin, inward.max() / 2)
    return depth(~core) < 1.5 * margin


def _unlike_shadow(lab: Lab, green: _Green, inward: Plane, margin: float) -> Mask:
    """The outline may take in a sliver of shadow, so the duller a pixel, the deeper it must lie."""
    dull = (lab.lightness < 0.75 * green.lightness) & (lab.b < 12)
    needed = np.where(lab.lightness > green.lightness, 2, np.where(dull, 2 * margin, margin))
    return inward > np.minimum(needed, inward.max() / 2)

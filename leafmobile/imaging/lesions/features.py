"""The 32 colour, texture and shape features of a region."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.feature import graycomatrix, graycoprops
from skimage.measure import perimeter

from leafmobile.imaging.lesions.masks import Mask
from leafmobile.imaging.pixels import Pixels

GREY_LEVELS = 32

_CHANNELS = ("red", "green", "blue")
_MOMENTS = ("mean", "deviation", "skewness", "kurtosis")
_TEXTURES = {"energy": "ASM", "contrast": "contrast", "correlation": "correlation", "entropy": "entropy"}
# Anticlockwise from the right, as Haralick has them. scikit-image's angles turn the other way.
_DIRECTIONS = (0, 45, 90, 135)

FEATURE_NAMES = (
    *(f"{channel}_{moment}" for channel in _CHANNELS for moment in _MOMENTS),
    *(f"{texture}_{direction}" for texture in _TEXTURES for direction in _DIRECTIONS),
    *("area", "perimeter", "centroid_x", "centroid_y"),
)


def describe(pixels: Pixels, region: Mask) -> NDArray[np.float64]:
    """The features in the order of `FEATURE_NAMES`. All are finite, and zero for an empty region."""
    if not region.any():
        return np.zeros(len(FEATURE_NAMES))
    left, top, width, height = cv2.boundingRect(region.astype(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    return np.concatenate([_colour(pixels[region]), _texture(pixels[box], region[box]), _shape(region)])


def _colour(samples: Pixels) -> NDArray[np.float64]:
    mean = samples.mean(axis=0)
    offsets = samples - mean
    squares = offsets * offsets
    second, third, fourth = (power.mean(axis=0) for power in (squares, squares * offsets, squares * squares))
    kurtosis = np.divide(fourth, second**2, out=np.zeros(3), where=second > 0)
    return np.column_stack([mean, np.sqrt(second), np.cbrt(third), kurtosis]).ravel()


def _texture(pixels: Pixels, region: Mask) -> NDArray[np.float64]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) // (256 // GREY_LEVELS)
    # Pixels outside the region get a level of their own, whose row and column are then dropped.
    levels = np.where(region, grey, GREY_LEVELS)
    pairs = graycomatrix(levels, [1], -np.radians(_DIRECTIONS), GREY_LEVELS + 1, symmetric=True)[:-1, :-1]
    return np.concatenate([graycoprops(pairs, name)[0] for name in _TEXTURES.values()])


def _shape(region: Mask) -> list[float]:
    """Relative to the photo, so that its resolution does not matter."""
    rows, columns = np.nonzero(region)
    height, width = region.shape
    return [
        len(rows) / region.size,
        perimeter(region) / region.size**0.5,
        (columns.mean() + 0.5) / width,
        (rows.mean() + 0.5) / height,
    ]

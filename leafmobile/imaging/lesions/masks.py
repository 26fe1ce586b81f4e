"""Boolean masks and their 8-connected pieces."""

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
"""`[H, W]`."""

SMALLEST_LESION = 8  # pixels


def lesion_boxes(lesions: Mask, smallest: int = SMALLEST_LESION) -> NDArray[np.float32]:
    """`[N, 4]`: left, top, right and bottom of each piece, largest first. One pixel is one wide."""
    stats = cv2.connectedComponentsWithStats(lesions.astype(np.uint8))[2][1:]
    stats = stats[np.argsort(-stats[:, cv2.CC_STAT_AREA], kind="stable")]
    corner, extent = np.hsplit(stats[stats[:, cv2.CC_STAT_AREA] >= smallest, :4], 2)
    return np.hstack([corner, corner + extent]).astype(np.float32)


def without_specks(mask: Mask, smallest: float) -> Mask:
    return pieces_holding(mask, mask, smallest)


def pieces_holding(mask: Mask, seeds: Mask, fewest: float = 1) -> Mask:
    """The pieces of `mask` that have at least so many of the `seeds` in them."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    return mask & (np.bincount(labels[seeds], minlength=count) >= fewest)[np.asarray(labels, np.int32)]


def filled(mask: Mask) -> Mask:
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, 1, cv2.FILLED) > 0


def convex_hull(mask: Mask) -> Mask:
    if not mask.any():
        return mask
    corners = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), corners, 1) > 0


def shrunk(mask: Mask, radius: int) -> Mask:
    return cv2.erode(mask.astype(np.uint8), _disc(radius)) > 0


def grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), _disc(radius)) > 0


def depth(mask: Mask) -> NDArray[np.float32]:
    """Each pixel's distance from the nearest one outside the mask."""
    return np.asarray(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5))


def rim(shape: tuple[int, ...], width: int) -> Mask:
    mask = np.ones(shape, bool)
    mask[width:-width, width:-width] = False
    return mask


def resized(mask: Mask, shape: tuple[int, ...]) -> Mask:
    smoothly = cv2.INTER_AREA if shape[0] < len(mask) else cv2.INTER_LINEAR
    return cv2.resize(mask.astype(np.uint8) * 255, (shape[1], shape[0]), interpolation=smoothly) > 127


def _disc(radius: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1)))

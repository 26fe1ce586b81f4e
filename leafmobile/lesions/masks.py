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
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return mask & (stats[:, cv2.CC_STAT_AREA] >= smallest)[labels]


def filled(mask: Mask) -> Mask:
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, 1, cv2.FILLED) > 0

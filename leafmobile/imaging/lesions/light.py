"""White balance: taking the colour of the light out of a photo, with the plain ground as the reference."""

import cv2
import numpy as np

from leafmobile.imaging.lesions.ground import reduced
from leafmobile.imaging.lesions.masks import rim
from leafmobile.imaging.pixels import Pixels

_STRONGEST_CAST = 1.6
"""Strongest channel over weakest. Above this, the colour is the ground's own, as that of wood is."""
_DARKEST_REFERENCE = 60  # of 255; below it, the colour is mostly noise


def white_balanced(pixels: Pixels) -> Pixels:
    """With a white or grey ground made neutral. A coloured or black one says nothing of the light."""
    small = reduced(pixels)
    border = small[rim(small.shape[:2], 4)].astype(np.float32)
    weakest, strongest = border.min(axis=1), border.max(axis=1)
    pale = (weakest > _DARKEST_REFERENCE) & (strongest < _STRONGEST_CAST * weakest)
    if pale.mean() < 0.25:
        return pixels
    # The lighter half is the ground in full light, and not a shadow or the end of a long leaf.
    ground = np.median(border[pale & (weakest >= np.median(weakest[pale]))], axis=0)
    return np.asarray(cv2.transform(pixels, np.diag(ground[1] / ground)))

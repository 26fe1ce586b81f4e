"""Telling a leaf's diseased tissue from its healthy tissue."""

import cv2

from leafmobile.data.photos import Pixels
from leafmobile.lesions.masks import SMALLEST_LESION, Mask, without_specks


def find_lesions(pixels: Pixels, leaf: Mask, threshold: int | None = None) -> Mask:
    red, green, _ = cv2.split(cv2.GaussianBlur(pixels, (3, 3), 0))
    lesions = leaf & (red > green)
    if threshold is not None:
        lesions &= red > threshold
    return without_specks(lesions, SMALLEST_LESION)

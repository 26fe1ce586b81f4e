"""From one photo's pixels to its leaf, its lesions and its severity."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafmobile.imaging.lesions.masks import SMALLEST_LESION, Mask, without_specks
from leafmobile.imaging.lesions.outline import outline_leaf
from leafmobile.imaging.lesions.tissue import Threshold, find_lesions
from leafmobile.imaging.lesions.trust import Refusal, reason_to_refuse
from leafmobile.imaging.pixels import Pixels


@dataclass(frozen=True)
class Assessment:
    leaf: Mask
    lesions: Mask
    """A part of the leaf."""

    @property
    def severity_percent(self) -> float:
        return float(100 * self.lesions.sum() / self.leaf.sum())

    def within(self, boxes: NDArray[np.float32]) -> "Assessment":
        """With only what lies in a detector's boxes, which are laid out as `lesion_boxes` has them."""
        sought = np.zeros_like(self.lesions)
        for left, top, right, bottom in np.rint(boxes).astype(int).clip(0):
            sought[top:bottom, left:right] = True
        # A box's corner may clip a few pixels off a neighbour.
        return Assessment(self.leaf, without_specks(self.lesions & sought, SMALLEST_LESION))


def assess(pixels: Pixels, threshold: Threshold | None = None) -> Assessment | Refusal:
    leaf = outline_leaf(pixels)
    if leaf is None:
        return Refusal.NO_LEAF
    return reason_to_refuse(pixels, leaf) or Assessment(leaf, find_lesions(pixels, leaf, threshold))

"""Telling the leaf from what it lies on."""

import cv2
import numpy as np

from leafmobile.data.photos import Pixels
from leafmobile.lesions.masks import Mask, filled, without_specks


def outline_leaf(pixels: Pixels) -> Mask | None:
    lab = cv2.cvtColor(cv2.GaussianBlur(pixels, (5, 5), 0), cv2.COLOR_RGB2LAB)
    score = np.clip(128 + lab[..., 2].astype(int) - lab[..., 1], 0, 255).astype(np.uint8)
    threshold, _ = cv2.threshold(score, 0, 1, cv2.THRESH_OTSU)
    leaf = without_specks(filled(score > max(threshold, 136)), 0.02 * score.size)
    return leaf if leaf.any() else None


def on_plain_ground(pixels: Pixels, leaf: Mask) -> bool:
    ground = cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB)[~leaf]
    return len(ground) > 0.15 * leaf.size and bool(ground[:, 1:].std(axis=0).max() < 5)

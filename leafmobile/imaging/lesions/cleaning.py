"""Noise removal and normalisation."""

import cv2
import numpy as np

from leafmobile.imaging.pixels import Pixels

_WINDOW = (3, 3)


def wiener(pixels: Pixels) -> Pixels:
    """The local adaptive Wiener filter. Each channel's noise is taken to be its mean local variance."""
    # scipy's pads with black, which darkens the rim, and divides by zero on a flat photo.
    values = pixels.astype(np.float32)
    mean = cv2.blur(values, _WINDOW)
    variance = cv2.blur(values * values, _WINDOW) - mean * mean
    noise = np.array(cv2.mean(variance)[:3], np.float32)
    gain = np.maximum(variance - noise, 0) / np.maximum(variance, 1e-6)
    return np.rint(mean + gain * (values - mean)).astype(np.uint8)


def normalise(pixels: Pixels) -> Pixels:
    """Min-max, with one range for the three channels so that hues stay. A flat photo stays as it is."""
    low, high = int(pixels.min()), int(pixels.max())
    if low == high:
        return pixels
    return np.rint((pixels - low) * np.float32(255 / (high - low))).astype(np.uint8)


def brightened(pixels: Pixels) -> Pixels:
    """Lift an underexposed photo. Min-max would too, but a single glint defeats it."""
    white = np.percentile(pixels[::4, ::4], 99.5)
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=float(np.clip(190 / max(white, 1), 1, 3))))

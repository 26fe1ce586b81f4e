"""Noise removal and normalisation, and how far they move a photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafmobile.data.photos import Pixels

_WINDOW = (3, 3)


@dataclass(frozen=True)
class Fidelity:
    psnr: float
    snr: float
    """Both in decibels, and infinite for equal photos."""
    rmse: float
    mae: float
    """Both in levels of 255."""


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


def fidelity(reference: Pixels, other: Pixels) -> Fidelity:
    signal = reference.astype(np.float64)
    error = other - signal
    squared = float(np.mean(error**2))
    powers = np.array([255**2, np.mean(signal**2)])
    psnr, snr = 10 * np.log10(powers / squared) if squared else (np.inf, np.inf)
    return Fidelity(float(psnr), float(snr), float(np.sqrt(squared)), float(np.abs(error).mean()))

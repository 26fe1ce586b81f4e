"""How the error among sure answers would grow if the confidence threshold were lowered."""

from dataclasses import dataclass

import numpy as np

MOST_POINTS = 100


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    coverage: float
    """The share of all photos that are familiar and reach the threshold."""
    risk: float
    """The share of those answers that are wrong."""


def risk_coverage(confidence: np.ndarray, familiar: np.ndarray, right: np.ndarray) -> list[OperatingPoint]:
    """From the highest threshold to the lowest. Empty where no photo is familiar."""
    if not familiar.any():
        return []
    thresholds = np.quantile(confidence[familiar], np.linspace(0, 1, MOST_POINTS), method="nearest")
    points = []
    for threshold in np.unique(thresholds)[::-1]:
        sure = familiar & (confidence >= threshold)
        points.append(OperatingPoint(float(threshold), float(sure.mean()), float(np.mean(~right[sure]))))
    return points

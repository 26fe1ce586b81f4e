"""An oval leaf and round spots, whose areas are known."""

import numpy as np

GREEN, BROWN, PAPER = (70, 130, 45), (110, 65, 35), (215, 210, 205)

_ROWS, _COLUMNS = np.mgrid[:240, :320]


def oval(x, y, across, down=None):
    return ((_COLUMNS - x) / across) ** 2 + ((_ROWS - y) / (down or across)) ** 2 <= 1


LEAF = oval(160, 120, 120, 75)
SPOTS = oval(110, 110, 18) | oval(170, 140, 14) | oval(210, 100, 10)
SEVERITY = 100 * (18**2 + 14**2 + 10**2) / (120 * 75)


def paint(*layers, ground=PAPER):
    """Each layer is a mask and its colour. A camera's noise goes on top."""
    pixels = np.full((*LEAF.shape, 3), ground, float)
    for mask, colour in layers:
        pixels[mask] = colour
    return np.random.default_rng(0).normal(pixels, 3).clip(0, 255).astype(np.uint8)


def spotted():
    return paint((LEAF, GREEN), (SPOTS, BROWN))


def iou(first, second):
    return (first & second).sum() / (first | second).sum()

"""What a tensor holds, weighted by how much an error in each value moves the outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from leafmobile.compiler.ir.dtype import INT8

POOLED_BINS = 512
STRETCHES = np.geomspace(1 / 16, 2, 36)
"""The candidates for each end of a range, as multiples of the furthest value seen."""
NOISE_FOR_HEADROOM = 3e-5
"""A tensor may add this much variance for a wider range, which new photos are less likely to pass."""
CLIPPING_WEIGHT = 4
"""Clipping errors all point one way, and new photos reach further than the calibration photos did."""


class Range(NamedTuple):
    low: float
    high: float
    noise: float
    """The variance that rounding and clipping to this range add to an output."""


@dataclass(frozen=True)
class Histogram:
    """Each field has a row of bins for every channel."""

    values: np.ndarray
    weights: np.ndarray
    """The sum of the squared gradients of the values in the bin."""

    @classmethod
    def joined(cls, histograms: Sequence[Self]) -> Self:
        return cls(
            np.vstack([each.values for each in histograms]), np.vstack([each.weights for each in histograms])
        )

    @property
    def sensitivity(self) -> np.ndarray:
        """For each channel, the variance of an output that white noise of variance 1 there would cause."""
        return self.weights.sum(1)

    @property
    def reach(self) -> np.ndarray:
        """Each channel's largest magnitude that matters. What a swish discards, for one, does not."""
        return np.abs(self.values * self._matters).max(1)

    @property
    def variance(self) -> np.ndarray:
        """Of each channel's values, as they are weighted."""
        shares = self.weights / (self.sensitivity[:, None] + 1e-30)
        return (shares * self.values**2).sum(1) - (shares * self.values).sum(1) ** 2

    def scaled(self, factors: np.ndarray) -> Self:
        return type(self)(self.values * factors[:, None], self.weights / factors[:, None] ** 2)

    def noise_at(self, step: float) -> float:
        return float(self.weights.sum() * step**2 / 12)

    def best_range(self) -> Range:
        """The one that best trades rounding against clipping."""
        matters = self.values[self._matters]
        low, high = matters.min(initial=0), matters.max(initial=1e-6)
        weights, edges = np.histogram(matters, POOLED_BINS, (low, high), weights=self.weights[self._matters])
        values = (edges[:-1] + edges[1:]) / 2
        bounds = np.array(list(product(np.unique(low * STRETCHES), high * STRETCHES)))
        lows, highs = bounds[:, :1], bounds[:, 1:]
        clipping = np.square(values - values.clip(lows, highs)) @ weights
        rounding = self.noise_at(1) * np.square((highs - lows).ravel() / (INT8.max - INT8.min))
        noise = CLIPPING_WEIGHT * clipping + rounding
        affordable = np.flatnonzero(noise <= noise.min() + NOISE_FOR_HEADROOM)
        best = affordable[np.ptp(bounds[affordable], axis=1).argmax()]
        return Range(lows[best].item(), highs[best].item(), noise[best].item())

    @property
    def _matters(self) -> np.ndarray:
        """All values, if the outputs feel none, as before a saturated gate. Else it would have no range."""
        return (self.weights > 1e-9 * self.sensitivity[:, None]) | ~self.weights.any()

"""How far to widen each channel of some tensors, given its range and how much its noise matters."""

from dataclasses import astuple, dataclass

import numpy as np

from leafmobile.compiler.quantize.statistics import ChannelStatistics

# Noise accepted above the least possible. It leaves headroom in channels that calibration saw little of.
SLACK = 0.25
LARGEST_FACTOR = 1000


@dataclass(frozen=True)
class Channels:
    statistics: dict[str, ChannelStatistics]
    sensitivity: dict[str, np.ndarray]

    def factors(self, tensors: set[str]) -> np.ndarray:
        """Widen each channel towards the widest, as far as its rounding noise matters."""
        reach = np.max([self.statistics[name].reach for name in tensors], axis=0)
        reach /= max(reach.max(), 1e-12)
        weight = np.sum([self.sensitivity[name] for name in sorted(tensors)], axis=0) + 1e-30
        # At full width a channel's noise is weight * reach^2. Each may add a share of the mean of those.
        headroom = SLACK * np.mean(weight * reach**2) / weight
        return 1 / np.sqrt(np.clip(reach**2 + headroom, LARGEST_FACTOR**-2, 1))

    def noise_removed(self, tensors: set[str]) -> float:
        factors = self.factors(tensors)
        return sum(self._noise(name, np.ones(1)) - self._noise(name, factors) for name in sorted(tensors))

    def rescale(self, tensors: set[str], factors: np.ndarray) -> None:
        for name in tensors & self.sensitivity.keys():
            self.statistics[name] = ChannelStatistics(
                *(row * factors for row in astuple(self.statistics[name]))
            )
            self.sensitivity[name] = self.sensitivity[name] / factors**2

    def _noise(self, name: str, factors: np.ndarray) -> float:
        seen = self.statistics[name]
        step = (max(0, (seen.high * factors).max()) - min(0, (seen.low * factors).min())) / 255
        return step**2 / 12 * (self.sensitivity[name] / factors**2).sum()

"""The 256 values that an int8 tensor can take."""

from dataclasses import dataclass
from typing import Self

import numpy as np

LOWEST, HIGHEST = -128, 127


@dataclass(frozen=True, eq=False)
class Grid:
    """A real value is `scale * (level - zero_point)`."""

    scale: np.ndarray
    """Float32: a scalar, or for weights one per output channel, with a zero point of 0."""
    zero_point: int = 0

    @classmethod
    def spanning(cls, low: float, high: float) -> Self:
        """The finest grid that reaches from `low` to `high` and holds an exact zero, as padding needs."""
        low, high = min(low, 0.0), max(high, 0.0)
        scale = max(high - low, 1e-6) / (HIGHEST - LOWEST)
        return cls(np.array(scale, np.float32), LOWEST - round(low / scale))

    def levels(self, values: np.ndarray, dtype: type[np.signedinteger] = np.int8) -> np.ndarray:
        limits = np.iinfo(dtype)
        levels = np.rint(values.astype(np.float64) / self.scale_for(values)) + self.zero_point
        return levels.clip(limits.min, limits.max).astype(dtype)

    def values(self, levels: np.ndarray) -> np.ndarray:
        return (levels.astype(np.float32) - self.zero_point) * self.scale_for(levels)

    def snap(self, values: np.ndarray) -> np.ndarray:
        return self.values(self.levels(values))

    def scale_for(self, array: np.ndarray) -> np.ndarray:
        """The scale, shaped to broadcast along the array's first axis."""
        return self.scale.reshape(-1, *[1] * (array.ndim - 1))

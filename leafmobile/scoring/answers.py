"""What a classifier says about some photos."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

Doubt = Literal["unfamiliar", "torn"]
"""Why an answer is not sure: too low a familiarity, or else no one class stands out."""


class Thresholds(BaseModel):
    """An answer is sure when it reaches both."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    familiarity: float
    confidence: float


class Answers(NamedTuple):
    probabilities: np.ndarray
    """`[N, K]`"""
    familiarity: np.ndarray
    """`[N, 1]`"""

    @classmethod
    def joined(cls, parts: Iterable[tuple[np.ndarray, ...]]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def classes(self) -> np.ndarray:
        return self.probabilities.argmax(1)

    @property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(1)

    def familiar(self, thresholds: Thresholds) -> np.ndarray:
        return self.familiarity[:, 0] >= thresholds.familiarity

    def sure(self, thresholds: Thresholds) -> np.ndarray:
        return self.familiar(thresholds) & (self.confidence >= thresholds.confidence)

    def together(self, thresholds: Thresholds) -> tuple[np.ndarray, Doubt | None]:
        """One answer for photos of one plant: probabilities `[K]`, and the doubt if it is not sure.

        The Android app follows the same rule. For one photo it agrees with `sure`.
        """
        familiar = self.familiar(thresholds)
        probabilities = (self.probabilities[familiar] if familiar.any() else self.probabilities).mean(0)
        if 2 * familiar.sum() < len(familiar):
            return probabilities, "unfamiliar"
        # Clean leaves must not outvote a sick one: that is how an early infection looks.
        disputed = (self.classes[self.sure(thresholds)] != probabilities.argmax()).any()
        return probabilities, "torn" if disputed or probabilities.max() < thresholds.confidence else None

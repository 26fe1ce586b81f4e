"""Selective classification (Geifman and El-Yaniv 2017): answering only where the risk of error is low.

The risk is the share of wrong answers among the sure ones, and the coverage the share of sure answers.
SciPy is imported late: `predict` reads a card's coverage, and must start quickly.
"""

import math
from statistics import NormalDist
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from leafmobile.data.labels import UNKNOWN_CLASS
from leafmobile.scoring.answers import Answers, Thresholds
from leafmobile.util.wording import counted

UNFAMILIAR_SHARE = 0.05
"""The share of the validation photos that are given up to keep strange photos out."""
FLATTENED_SHARE = 0.2
"""This least familiar share of them has its probabilities flattened at least a little."""
LEAST_DISTANCE_RATIO = 1.3
"""Of 1 - familiarity at those two points. Were they closer, the flattening would magnify int8's rounding."""
DEFAULT_RISK = 0.05
BOUND_LEVEL = 0.95
ERROR_PROBABILITY_PER_RISK = 3
"""Chow's rule: a sure answer's probability is at least 1 - this * risk.

Most sure answers are far above that, so together they keep to the risk. A lower threshold would let a model's
easy photos pay for wrong answers on another farm.
"""
CALIBRATION_MARGIN = 1.25
"""On the mistakes that the probabilities predict. With none, every other model would break its risk."""
NEVER_SURE = 2.0
_LEAST_DOUBT = 1e-4
_CANDIDATES = 100


class Coverage(BaseModel):
    """How the thresholds did on the validation photos."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    risk: float
    """The stated one, which the thresholds aim to stay under."""
    count: int
    sure: int
    wrong: int
    """Of the sure answers."""

    @classmethod
    def of(cls, sure: np.ndarray, right: np.ndarray, risk: float) -> Self:
        return cls(risk=risk, count=len(sure), sure=int(sure.sum()), wrong=int(np.sum(sure & ~right)))

    @property
    def risk_bound(self) -> float:
        """The one-sided upper confidence bound of Clopper and Pearson."""
        from scipy.special import betaincinv

        right = self.sure - self.wrong
        return float(betaincinv(self.wrong + 1, right, BOUND_LEVEL)) if right else 1.0

    def describe(self) -> str:
        if not self.sure:
            return (
                f"It is sure of none of its {counted(self.count, 'validation photo')}, so it will hardly "
                "ever answer. Add photos, train for longer, or accept a higher --risk."
            )
        least, right = f"at least {1 - self.risk_bound:.1%}", self.sure - self.wrong
        if self.risk_bound <= self.risk:
            return (
                "On photos like its validation photos it will be sure of about "
                f"{self.sure / self.count:.0%}, and right in about {right / self.sure:.0%} of those "
                f"({least})."
            )
        return (
            f"Of its {counted(self.count, 'validation photo')} it was sure of {self.sure}: too few photos to "
            f"show a risk of {100 * self.risk:g}%. It was right in {right} of those. On such photos, "
            f"{least} of its sure answers should be right. Run eval on more."
        )


def confidence_threshold(confidence: np.ndarray, right: np.ndarray | None, risk: float) -> float:
    """The lowest threshold, from Chow's up, at which these calibrated answers keep to the `risk`.

    An answer that is several decisions has a `confidence` for each, and is sure where all of them are.
    Without labels nothing was calibrated, so each decision must keep to the risk by itself.
    """
    if right is None:
        return 1 - risk
    decisions = np.column_stack([confidence])
    least, chance = decisions.min(1, initial=1), decisions.prod(1)
    most_doubt = min(ERROR_PROBABILITY_PER_RISK * risk, 0.5)
    for threshold in (1 - np.geomspace(most_doubt, min(_LEAST_DOUBT, risk), _CANDIDATES)).round(6).tolist():
        sure = least >= threshold
        if _mistakes_to_expect(chance[sure], right[sure]) <= risk * sure.sum():
            return threshold
    return NEVER_SURE


def _mistakes_to_expect(chance: np.ndarray, right: np.ndarray) -> float:
    """Going by each answer's `chance` of being right, or by the mistakes seen, whichever gives more.

    One of those seen is put down to a wrong label.
    """
    seen = max(int(np.sum(~right)) - 1, 0)
    bound = seen + NormalDist().inv_cdf(BOUND_LEVEL) * math.sqrt(seen)
    return max(CALIBRATION_MARGIN * float(np.sum(1 - chance)), bound)


def full_familiarity(familiarity: np.ndarray) -> float:
    """From here up, no probability is flattened."""
    return float(np.quantile(familiarity, FLATTENED_SHARE))


def least_familiarity(familiarity: np.ndarray) -> float:
    """Rounded up, so that among few photos one stray picture does not let all others in."""
    by_share = float(np.quantile(familiarity, UNFAMILIAR_SHARE, method="higher"))
    return min(by_share, 1 - LEAST_DISTANCE_RATIO * (1 - full_familiarity(familiarity)))


def choose_thresholds(answers: Answers, targets: np.ndarray, risk: float) -> Thresholds:
    return thresholds_for_risk(answers, targets, least_familiarity(answers.familiarity), risk)


def thresholds_for_risk(answers: Answers, targets: np.ndarray, familiarity: float, risk: float) -> Thresholds:
    """The confidence that the photos which reach this `familiarity` need. Targets may all be unknown."""
    familiar = answers.familiarity[:, 0] >= familiarity
    right = None if UNKNOWN_CLASS in targets else (answers.classes == targets)[familiar]
    confidence = confidence_threshold(answers.confidence[familiar], right, risk)
    return Thresholds(familiarity=familiarity, confidence=confidence)


def coverage_of(
    answers: Answers, targets: np.ndarray, thresholds: Thresholds, risk: float
) -> Coverage | None:
    """Unlabelled photos show none."""
    if UNKNOWN_CLASS in targets:
        return None
    return Coverage.of(answers.sure(thresholds), answers.classes == targets, risk)

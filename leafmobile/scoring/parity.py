"""Whether a file answers as the model that it was made from does."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from leafmobile.scoring.answers import Answers, Thresholds

Bound = tuple[str, float, float]
"""What is measured, its value, and its limit."""


@dataclass(frozen=True)
class BoxParity:
    count: int
    """The boxes that the reference shows."""
    agreement: float
    """Of the boxes that either shows, the share that the other also finds, with about the same score."""
    overlap: float
    """The mean IoU between the two refinements of each proposal."""
    largest_score_change: float
    """Over all proposals and classes."""


@dataclass(frozen=True)
class Parity:
    count: int
    agreement: float
    """The share of photos given the same class."""
    probability_change: float
    """The mean change in the probability of the reference's class."""
    probability_moved: float
    """The mean share of all probability that moved between classes."""
    largest_probability_change: float
    """Over all photos and classes."""
    familiarity_change: float
    """The mean change."""
    sure_change: int = 0
    """How many more photos get a sure answer."""
    labelled: int = 0
    """The photos whose class is known, which `lost` and `gained` count among."""
    lost: int = 0
    """Photos that only the reference got right."""
    gained: int = 0

    @classmethod
    def between(
        cls,
        reference: Answers,
        candidate: Answers,
        targets: np.ndarray | None = None,
        thresholds: Thresholds | None = None,
    ) -> Self:
        """A negative target stands for a class that the model lacks."""
        changes = np.abs(candidate.probabilities - reference.probabilities)
        targets = np.full(len(changes), -1) if targets is None else targets
        was_right, is_right = reference.classes == targets, candidate.classes == targets
        return cls(
            count=len(changes),
            agreement=float(np.mean(candidate.classes == reference.classes)),
            probability_change=float(changes[np.arange(len(changes)), reference.classes].mean()),
            probability_moved=float(changes.sum(1).mean() / 2),
            largest_probability_change=float(changes.max()),
            familiarity_change=float(np.abs(candidate.familiarity - reference.familiarity).mean()),
            sure_change=int(candidate.sure(thresholds).sum() - reference.sure(thresholds).sum())
            if thresholds
            else 0,
            labelled=int(np.sum(targets >= 0)),
            lost=int(np.sum(was_right & ~is_right)),
            gained=int(np.sum(is_right & ~was_right)),
        )

    def ceilings(self, limits: "Limits") -> list[Bound]:
        allowed_loss = max(int(limits.loss_points * self.labelled / 100), limits.loss_photos)
        allowed_sure = max(int(limits.sure_change * self.count), 2 * limits.loss_photos)
        return [
            ("the net loss of photos", self.lost - self.gained, allowed_loss),
            ("the mean change in the top probability", self.probability_change, limits.probability_change),
            # Where the model itself is unsure, the top probability is too small to show a fault.
            ("the mean share of probability moved", self.probability_moved, 2 * limits.probability_change),
            (
                "the largest change in a probability",
                self.largest_probability_change,
                limits.largest_probability_change,
            ),
            ("the mean change in familiarity", self.familiarity_change, limits.familiarity_change),
            ("the change in the number of sure answers", abs(self.sure_change), allowed_sure),
        ]

    def floors(self, limits: "Limits") -> list[Bound]:
        return [("agreement", self.agreement, limits.agreement)]

    def __str__(self) -> str:
        among = f" of {self.labelled} in known classes" if self.labelled < self.count else ""
        counts = f"{self.lost} lost and {self.gained} gained{among}, " if self.labelled else ""
        return f"{counts}{self.agreement:.1%} agreement, top probability moved {self.probability_change:.4f}"


@dataclass(frozen=True, kw_only=True)
class DetectorParity(Parity):
    boxes: BoxParity

    def ceilings(self, limits: "Limits") -> list[Bound]:
        change, limit = self.boxes.largest_score_change, limits.largest_probability_change
        return [*super().ceilings(limits), ("the largest change in a box's score", change, limit)]

    def floors(self, limits: "Limits") -> list[Bound]:
        return [
            *super().floors(limits),
            ("agreement on boxes", self.boxes.agreement, limits.box_agreement),
            ("the mean overlap of boxes", self.boxes.overlap, limits.box_overlap),
        ]

    def __str__(self) -> str:
        return f"{super().__str__()}; {self.boxes.agreement:.1%} agreement on {self.boxes.count} boxes"


@dataclass(frozen=True)
class Limits:
    """What a file may cost before it is refused."""

    loss_points: float = 1.0
    loss_photos: int = 2
    """The net loss allowed where `loss_points` would be fewer photos than this."""
    agreement: float = 0.97
    probability_change: float = 0.05
    largest_probability_change: float = 1.0
    familiarity_change: float = 0.05
    sure_change: float = 0.2
    """As a share of the photos. A weak model has many answers at the edge of being sure."""
    box_agreement: float = 0.9
    box_overlap: float = 0.9

    def breaches(self, parity: Parity) -> list[str]:
        # Written so that a NaN is a breach.
        found = [
            f"{name} is {value:.3g} (limit {limit:g})"
            for name, value, limit in parity.ceilings(self)
            if not value <= limit
        ]
        return found + [
            f"{name} is {value:.1%} (limit {limit:.1%})"
            for name, value, limit in parity.floors(self)
            if not value >= limit
        ]

    def advice(self, parity: Parity) -> str:
        """What to do about an int8 form that these limits refuse."""
        closer = "For closer answers, export with --float-budget 1, or with --precision fp16."
        change = max(parity.probability_change, parity.probability_moved / 2)
        if math.isnan(change):
            return closer
        wider = replace(
            self,
            loss_photos=max(self.loss_photos, parity.lost - parity.gained),
            agreement=min(self.agreement, math.floor(100 * parity.agreement) / 100),
            probability_change=max(self.probability_change, math.ceil(100 * change) / 100),
        )
        if wider.breaches(parity):
            return closer
        flags = [
            f"{flag} {getattr(wider, name):g}"
            for name, flag in _FLAGS.items()
            if replace(wider, **{name: getattr(self, name)}).breaches(parity)
        ]
        return f"{closer} To accept it as it is, export with {' '.join(flags)}."


_FLAGS = {
    "loss_photos": "--max-lost-photos",
    "agreement": "--min-agreement",
    "probability_change": "--max-probability-change",
}

"""What `evaluate` finds."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Self

import numpy as np

from leafmobile.evaluation.breakdown import ClassFigures, CropFigures, by_class, by_crop
from leafmobile.evaluation.outcomes import Outcome, Outcomes
from leafmobile.evaluation.reliability import Bin, calibration_error, reliability
from leafmobile.evaluation.risk_coverage import OperatingPoint, risk_coverage
from leafmobile.evaluation.robustness import Robustness
from leafmobile.scoring.metrics import confusion_matrix, macro_average, score, share, wilson_interval
from leafmobile.scoring.screening import Screening, screening

if TYPE_CHECKING:
    from leafmobile.tasks.detection.figures import BoxFigures

MOST_SHOWN = 12


@dataclass(frozen=True)
class UnknownClasses:
    """The photos of classes that the model lacks, for which "not sure" is the only right answer."""

    labels: list[str]
    count: int
    not_sure_share: float

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        labels = sorted({each.label for each in outcomes})
        return cls(labels, len(outcomes), fmean(not each.sure for each in outcomes))


@dataclass(frozen=True)
class Evaluation:
    split: str
    count: int
    accuracy: float
    """Of the likeliest class, sure or not."""
    macro_f1: float
    sure_share: float
    labels: list[str]
    confusion: list[list[int]]
    """A row for each true class, a column for each predicted one."""
    unreadable: list[Path]
    accuracy_interval: tuple[float, float]
    macro_precision: float | None
    macro_recall: float | None
    macro_specificity: float | None
    sure_accuracy: float | None
    calibration_error: float
    reliability: list[Bin]
    risk_coverage: list[OperatingPoint]
    classes: list[ClassFigures]
    crops: list[CropFigures]
    robustness: list[Robustness]
    """Empty unless it was asked for."""
    mistakes: list[Outcome]
    """The most confident ones."""
    examples: list[Outcome]
    """Some right answers, spread over the classes."""
    unknown: UnknownClasses | None
    screening: Screening | None
    boxes: "BoxFigures | None" = None
    """For a detector, on a data set that has boxes."""
    phase_milliseconds: dict[str, float] = field(default_factory=dict)
    """A detector's mean CPU time for a photo, after decoding."""

    @classmethod
    def of(
        cls, split: str, labels: list[str], known: Outcomes, unknown: Outcomes, healthy: Sequence[str] = ()
    ) -> Self:
        outcomes = known.plain
        indices = {label: index for index, label in enumerate(labels)}
        targets, predicted = np.array([(indices[each.label], indices[each.predicted]) for each in outcomes]).T
        confusion = confusion_matrix(targets, predicted, len(labels))
        classes = by_class(confusion, labels)
        macro = macro_average(classes)
        confidence = np.array([each.confidence for each in outcomes])
        familiar = np.array([each.familiar for each in outcomes])
        bins = reliability(confidence, targets == predicted)
        sure = [each for each in outcomes if each.sure]
        wrong = [each for each in outcomes if not each.right]
        return cls(
            split=split,
            **score(confusion).model_dump(),
            sure_share=len(sure) / len(outcomes),
            labels=labels,
            confusion=confusion.tolist(),
            unreadable=known.unreadable + unknown.unreadable,
            accuracy_interval=wilson_interval(len(outcomes) - len(wrong), len(outcomes)),
            macro_precision=macro.precision,
            macro_recall=macro.recall,
            macro_specificity=macro.specificity,
            sure_accuracy=share(sum(each.right for each in sure), len(sure)),
            calibration_error=calibration_error(bins),
            reliability=bins,
            risk_coverage=risk_coverage(confidence, familiar, targets == predicted),
            classes=classes,
            crops=by_crop(confusion, labels),
            robustness=[
                Robustness.of(change, [each.right for each in sample], [each.sure for each in sample])
                for change, sample in known.by_change.items()
            ],
            mistakes=sorted(wrong, key=lambda each: -each.confidence)[:MOST_SHOWN],
            examples=_across_classes([each for each in outcomes if each.right]),
            unknown=UnknownClasses.of(unknown.plain) if unknown.plain else None,
            screening=screening(confusion, labels, healthy),
        )


def _across_classes(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """A seeded draw in which no class has a second turn before each has had its first."""
    taken: Counter[str] = Counter()
    turns = []
    for outcome in random.Random(0).sample(outcomes, len(outcomes)):
        taken[outcome.label] += 1
        turns.append((taken[outcome.label], outcome))
    drawn = [outcome for _, outcome in sorted(turns, key=lambda turn: turn[0])[:MOST_SHOWN]]
    return sorted(drawn, key=lambda each: each.label)

"""Figures from true and predicted classes.

scikit-learn and SciPy are imported late: `predict` reads a card's scores, and must start quickly.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from pydantic import BaseModel, ConfigDict


class Score(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    accuracy: float
    macro_f1: float
    count: int


@dataclass(frozen=True)
class Rates:
    """One class against all the others. None where there is nothing to divide by."""

    precision: float | None
    recall: float | None
    specificity: float | None
    f1: float | None


def confusion_matrix(targets: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts, with a row for each true class and a column for each predicted one."""
    from sklearn import metrics

    return metrics.confusion_matrix(targets, predicted, labels=range(classes))


def score(confusion: np.ndarray) -> Score:
    f1 = macro_average(list(class_rates(confusion).values())).f1
    return Score(accuracy=confusion.trace() / confusion.sum(), macro_f1=f1 or 0, count=confusion.sum())


def class_rates(confusion: np.ndarray) -> dict[int, Rates]:
    """For the classes that occur or are predicted, by their index in the matrix."""
    total = confusion.sum()
    columns = enumerate(zip(confusion.diagonal(), confusion.sum(1), confusion.sum(0), strict=True))
    return {
        index: Rates(
            precision=share(right, predicted),
            recall=share(right, true),
            specificity=share(total - true - predicted + right, total - true),
            f1=share(2 * right, true + predicted),
        )
        for index, (right, true, predicted) in columns
        if true or predicted
    }


def macro_average(classes: Sequence[Rates]) -> Rates:
    """As in scikit-learn, an undefined precision or recall counts as 0."""
    specificities = [each.specificity for each in classes if each.specificity is not None]
    return Rates(
        precision=fmean(each.precision or 0 for each in classes),
        recall=fmean(each.recall or 0 for each in classes),
        specificity=fmean(specificities) if specificities else None,
        f1=fmean(each.f1 or 0 for each in classes),
    )


def wilson_interval(right: int, count: int) -> tuple[float, float]:
    """The 95% interval of a share. Unlike the normal approximation, it has a width at 100%."""
    from scipy.stats import binomtest

    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return float(low), float(high)


def difference_interval(first: tuple[int, int], second: tuple[int, int]) -> tuple[float, float]:
    """The 95% interval of one share less another, each a part and a whole (Newcombe 1998)."""
    (a, a_low, a_high), (b, b_low, b_high) = ((k / n, *wilson_interval(k, n)) for k, n in (first, second))
    return a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None

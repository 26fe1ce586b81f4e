"""When an answer may be called sure, decided on the validation photos alone."""

from collections.abc import Sequence
from statistics import median_high

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor, nn

from leafmobile.data.labels import UNKNOWN_CLASS
from leafmobile.scoring.answers import Answers, Thresholds
from leafmobile.scoring.risk import confidence_threshold

UNFAMILIAR_SHARE = 0.02
"""The share of a data set's right answers that are given up to keep strange photos out."""
UNSUPPORTED_SHARE = 0.1
"""The share of a data set's right answers that lose familiarity for want of the exemplars' votes."""
FEWEST_FOR_A_BAR = 30
LEAST_FACTOR, LARGEST_FACTOR = 0.1, 4


@torch.no_grad()
def calibrate_heads(heads: Sequence[tuple[nn.Module, Tensor]], targets: Tensor) -> None:
    """Temperature scaling (Guo et al. 2017) for heads whose logits add up, folded in so that it is free.

    Each comes with its inputs. All but the first are silenced if they do not help.
    """
    logits = torch.stack([head(inputs) for head, inputs in heads], 2).double()
    # After Platt: a few photos that were all right are no proof that the model is never wrong.
    doubt = 1 / (len(targets) + 2)

    def loss(factors: np.ndarray) -> float:
        return nn.functional.cross_entropy(
            logits @ torch.tensor(factors), targets, label_smoothing=doubt
        ).item()

    bounds = [(LEAST_FACTOR, LARGEST_FACTOR)] + [(0, LARGEST_FACTOR)] * (len(heads) - 1)
    for (head, _), factor in zip(heads, minimize(loss, np.eye(len(heads))[0], bounds=bounds).x, strict=True):
        for parameter in head.parameters():
            parameter.mul_(factor)


def choose_thresholds(answers: Answers, targets: np.ndarray, sources: np.ndarray, risk: float) -> Thresholds:
    """Each data set asks for its own bar, and the middle one holds: a motley set must not let all in."""
    bars = _bars(answers.familiarity, answers.classes == targets, sources, UNFAMILIAR_SHARE)
    return thresholds_for_risk(answers, targets, median_high(bars), risk)


def thresholds_for_risk(answers: Answers, targets: np.ndarray, familiarity: float, risk: float) -> Thresholds:
    """The confidence that the photos which reach this `familiarity` need. Targets may all be unknown."""
    familiar = answers.familiarity[:, 0] >= familiarity
    right = None if UNKNOWN_CLASS in targets else (answers.classes == targets)[familiar]
    confidence = confidence_threshold(answers.confidence[familiar], right, risk)
    return Thresholds(familiarity=familiarity, confidence=confidence)


def enough_support(support: np.ndarray, right: np.ndarray, sources: np.ndarray) -> float:
    """The lowest bar holds: a motley set has few look-alikes, and pays for that in distance already."""
    return min(_bars(support, right, sources, UNSUPPORTED_SHARE))


def _bars(values: np.ndarray, right: np.ndarray, sources: np.ndarray, share: float) -> list[float]:
    """For each data set, the value that `share` of its right answers fall short of."""
    counted = right if right.any() else ~right
    by_set = [values[counted & (sources == name)] for name in np.unique(sources)]
    groups = [each for each in by_set if len(each) >= FEWEST_FOR_A_BAR] or [values[counted]]
    return [float(np.quantile(group, share, method="lower")) for group in groups]

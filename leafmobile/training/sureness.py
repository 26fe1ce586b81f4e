"""When an answer may be called sure, decided on the validation photos alone."""

from collections.abc import Sequence
from statistics import median_high

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor, nn

from leafmobile.answers import Answers, Thresholds

UNFAMILIAR_SHARE = 0.02
"""The share of a data set's right answers that are given up to keep strange photos out."""
LEAST_CONFIDENCE = 0.5
"""A calibrated answer at this probability is as likely right as wrong."""
FEWEST_FOR_A_BAR = 30
LEAST_FACTOR, LARGEST_FACTOR = 0.1, 4


@torch.no_grad()
def calibrate_heads(heads: Sequence[tuple[nn.Linear, Tensor]], targets: Tensor) -> None:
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


def choose_thresholds(answers: Answers, targets: np.ndarray, sources: np.ndarray) -> Thresholds:
    """Each data set asks for its own bar, and the middle one holds: a motley set must not let all in."""
    right = answers.classes == targets
    counted = right if right.any() else ~right
    by_set = [answers.familiarity[counted & (sources == name)] for name in np.unique(sources)]
    groups = [each for each in by_set if len(each) >= FEWEST_FOR_A_BAR] or [answers.familiarity[counted]]
    bars = [float(np.quantile(group, UNFAMILIAR_SHARE, method="lower")) for group in groups]
    return Thresholds(familiarity=median_high(bars), confidence=LEAST_CONFIDENCE)

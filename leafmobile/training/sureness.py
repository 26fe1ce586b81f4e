"""When an answer may be called sure, decided on the validation photos alone."""

from statistics import median_high

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor, nn

from leafmobile.answers import Answers, Thresholds

UNFAMILIAR_SHARE = 0.03
"""The share of a data set's right answers that are given up to keep strange photos out."""
LEAST_CONFIDENCE = 0.5
"""A calibrated answer at this probability is as likely right as wrong."""
FEWEST_FOR_A_BAR = 30
TEMPERATURES = (0.25, 10)


@torch.no_grad()
def calibrate_head(head: nn.Linear, embeddings: Tensor, targets: Tensor) -> None:
    """Temperature scaling (Guo et al. 2017), folded into the class layer so that it costs nothing."""
    logits = head(embeddings)
    # After Platt: a few photos that were all right are no proof that the model is never wrong.
    doubt = 1 / (len(targets) + 2)

    def loss(temperature: float) -> float:
        return nn.functional.cross_entropy(logits / temperature, targets, label_smoothing=doubt).item()

    temperature = minimize_scalar(loss, bounds=TEMPERATURES, options={"xatol": 1e-3}).x
    for parameter in head.parameters():
        parameter.div_(temperature)


def choose_thresholds(answers: Answers, targets: np.ndarray, sources: np.ndarray) -> Thresholds:
    """Each data set asks for its own bar, and the middle one holds: a motley set must not let all in."""
    right = answers.classes == targets
    counted = right if right.any() else ~right
    by_set = [answers.familiarity[counted & (sources == name)] for name in np.unique(sources)]
    groups = [each for each in by_set if len(each) >= FEWEST_FOR_A_BAR] or [answers.familiarity[counted]]
    bars = [float(np.quantile(group, UNFAMILIAR_SHARE, method="lower")) for group in groups]
    return Thresholds(familiarity=median_high(bars), confidence=LEAST_CONFIDENCE)

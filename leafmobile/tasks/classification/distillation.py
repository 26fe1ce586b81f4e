"""What a student trains on, and its loss (Hinton et al. 2015)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from leafmobile.artifacts.settings import Settings
from leafmobile.data.examples import Examples
from leafmobile.data.labels import UNKNOWN_CLASS
from leafmobile.models.classifier import Activations, Classifier
from leafmobile.tasks.classification.objective import ClassificationObjective, classification_loss
from leafmobile.tasks.learner import TrainingBatch

TEMPERATURE = 2
TEACHERS_SHARE = 0.5
"""Of a labelled photo's loss. The teacher has all of an unlabelled one's."""


class Taught(NamedTuple):
    examples: Examples
    """With the teacher's class for each photo that has none."""
    truth: np.ndarray
    """The classes that people gave, or else `UNKNOWN_CLASS`."""
    probabilities: np.ndarray
    """The teacher's."""

    @property
    def labelled(self) -> np.ndarray:
        return self.truth != UNKNOWN_CLASS


class Distillation(ClassificationObjective):
    def __init__(self, model: Classifier, train: Taught, val: Taught, settings: Settings) -> None:
        super().__init__(model, train.examples, val.examples, settings)
        self._taught, self._judged = train, val
        if not val.labelled.any():
            self.measure = "agreement"

    @property
    def strata(self) -> np.ndarray:
        """With no labels, all photos are drawn alike: a class with few may be the teacher's stray guess."""
        return super().strata if self._taught.labelled.any() else self._taught.truth

    def draw(self, indices: np.ndarray, random: np.random.Generator) -> TrainingBatch:
        targets = self._taught.truth[indices], self._taught.probabilities[indices]
        return super().draw(indices, random)._replace(targets=targets)

    def loss(self, activations: Activations, inputs: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
        (truth, probabilities), logits = targets, activations.logits
        labelled = truth != UNKNOWN_CLASS
        shares = torch.where(labelled, TEACHERS_SHARE, 1)
        loss = (shares * divergences(logits, probabilities)).mean()
        if not labelled.any():
            return loss
        own = logits[labelled], truth[labelled], activations.features[labelled]
        return loss + (1 - shares).mean() * classification_loss(*own, self._settings)

    def validate(self) -> tuple[Tensor, float]:
        """The teacher's probabilities tell candidates apart where a few labels cannot."""
        logits, judged = self.validation_logits(), self._judged
        right = logits.argmax(1).numpy() == judged.examples.targets
        loss = divergences(logits, torch.from_numpy(judged.probabilities)).mean()
        return loss, float(right[judged.labelled].mean() if judged.labelled.any() else right.mean())


def divergences(logits: Tensor, probabilities: Tensor) -> Tensor:
    """Of each row from the teacher's, both softened. The factor keeps the gradients at their usual size."""
    student, teacher = ((each / TEMPERATURE).log_softmax(1) for each in (logits.float(), probabilities.log()))
    return TEMPERATURE**2 * nn.functional.kl_div(student, teacher, reduction="none", log_target=True).sum(1)

"""What a classifier trains on, and its loss."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from leafmobile.artifacts.settings import Hyperparameters, Settings
from leafmobile.compiler.ir.execute import to_batch
from leafmobile.data.examples import Examples, balanced_order
from leafmobile.imaging.augment import augment
from leafmobile.imaging.pixels import Pixels
from leafmobile.models.classifier import Activations, Classifier
from leafmobile.tasks.classification.field import FieldAugmentation
from leafmobile.tasks.learner import Objective, TrainingBatch
from leafmobile.util import distributed

NORM_BATCHES = 8
BIAS_ALPHA = BIAS_BETA = 0.3


class ClassificationObjective(Objective):
    def __init__(self, model: Classifier, train: Examples, val: Examples, settings: Settings) -> None:
        self.train, self.val = train, val
        self._model, self._settings = model, settings
        self._augment = AUGMENTATIONS[settings.augmentation](train)

    def draw(self, indices: np.ndarray, random: np.random.Generator) -> TrainingBatch:
        return TrainingBatch((self._augment(indices, random),), (self.train.targets[indices],))

    def loss(self, activations: Activations, inputs: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
        return classification_loss(activations.logits, targets[0], activations.features, self._settings)

    def batch_norm_inputs(self) -> Iterator[tuple[np.ndarray, ...]]:
        """Augmented, since the weights were learnt under the statistics of such photos."""
        size, random = self._settings.batch_size, np.random.default_rng(self._settings.seed)
        batches = np.clip(len(self.train) // size, 1, NORM_BATCHES)
        order = balanced_order(self.strata, batches * size, random)
        return (self.draw(batch, random).inputs for batch in order.reshape(-1, size))

    def validate(self) -> tuple[Tensor, float]:
        logits, targets = self.validation_logits(), torch.from_numpy(self.val.targets)
        accuracy = (logits.argmax(1) == targets).double().mean().item()
        return torch.nn.functional.cross_entropy(logits, targets), accuracy

    def validation_logits(self) -> Tensor:
        """The processes take turns at whole batches, so the figures are those that one process gets."""
        own = islice(self.val.batches(), distributed.rank(), None, distributed.world_size())
        shares = distributed.all_gather([self._logits(pixels) for pixels in own])
        turns = range(sum(map(len, shares)))
        return torch.cat([shares[turn % len(shares)][turn // len(shares)] for turn in turns])

    def _logits(self, pixels: np.ndarray) -> Tensor:
        return self._model.activations(
            *to_batch(self._model.signature, [pixels], self._model.device)
        ).logits.cpu()


def variance_weights(features: Tensor) -> Tensor:
    """Bias loss (Abrahamyan et al. 2021): photos whose features vary more weigh more."""
    variance = features.detach().float().flatten(1).var(1)
    spread = variance.max() - variance.min()
    weights = torch.exp(BIAS_ALPHA * (variance - variance.min()) / spread) - BIAS_BETA
    # The published form divides by zero for one photo or equal variances; all weigh 1 there (ours).
    return torch.where(spread > 0, weights, 1)


def classification_loss(logits: Tensor, targets: Tensor, features: Tensor, method: Hyperparameters) -> Tensor:
    losses = nn.functional.cross_entropy(
        logits, targets, reduction="none", label_smoothing=method.label_smoothing
    )
    return (losses * variance_weights(features) if method.bias_loss else losses).mean()


Augmentation = Callable[[np.ndarray, np.random.Generator], Pixels]
"""From the indices of some examples to their varied pixels."""

AUGMENTATIONS: dict[str, Callable[[Examples], Augmentation]] = {
    "basic": lambda examples: lambda batch, random: augment(examples.pixels(batch), random),
    "field": FieldAugmentation,
}

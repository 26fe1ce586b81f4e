"""The parts that runs from 0.2.0 to 0.4.0 have and new runs lack. They are only ever loaded, never fitted."""

import torch
from torch import Tensor, nn

from leafmobile.artifacts.migrations import RetiredParts
from leafmobile.models.classifier import Summary
from leafmobile.models.familiarity import Familiarity
from leafmobile.models.leafnet import TextureClassifier
from leafmobile.models.network import Network

OUTLIER_KINDS = 4
EXEMPLARS, EXEMPLAR_WIDTH = 1024, 64


def with_retired_parts(network: Network, parts: RetiredParts) -> Network:
    if not parts.outlier_penalty:
        return network
    classes, width = network.get_buffer("familiarity.class_directions").shape
    if isinstance(network, TextureClassifier):
        return _LegacyLeafNet(network, with_exemplars=parts.exemplars)
    network.familiarity = _PenalisedFamiliarity(classes, width)
    return network


class _PenalisedFamiliarity(Familiarity):
    """Subtracts a penalty for resembling a kind of synthetic outlier, by a linear discriminant."""

    outlier_directions: Tensor
    outlier_offsets: Tensor

    def __init__(self, classes: int, width: int, texture_width: int = 0) -> None:
        super().__init__(classes, width)
        self.register_buffer("outlier_directions", torch.zeros(OUTLIER_KINDS, width + texture_width))
        self.register_buffer("outlier_offsets", torch.zeros(OUTLIER_KINDS))

    def forward(self, features: Tensor, texture: Tensor | None = None) -> Tensor:
        unit, squared_length = self._normalized(features)
        scores = nn.functional.linear(unit, self.outlier_directions[:, : self.width], self.outlier_offsets)
        if texture is not None:
            scores = scores + nn.functional.linear(texture, self.outlier_directions[:, self.width :])
        return squared_length - self._squared_distance(unit) - scores.relu().amax(1, keepdim=True)


class _Exemplars(nn.Module):
    """Kernel ridge regression from the texture to a vote for each class, with the kernel (1 - d²)⁸."""

    enough_support: Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, EXEMPLAR_WIDTH)
        self.centres = nn.Linear(EXEMPLAR_WIDTH, EXEMPLARS)
        self.coefficients = nn.Linear(EXEMPLARS, classes, bias=False)
        self.logit_scale = nn.Parameter(torch.ones(1))
        self.register_buffer("enough_support", torch.zeros(1))

    def forward(self, texture: Tensor) -> Tensor:
        points = self.projection(texture)
        likeness = (self.centres(points) - (points * points).sum(1, keepdim=True)).relu()
        for _ in range(3):
            likeness = likeness * likeness
        return self.coefficients(likeness)


class _LegacyLeafNet(TextureClassifier):
    """Its familiarity reads the embedding alone, and drops where few exemplars vote for the answer."""

    def __init__(self, network: TextureClassifier, with_exemplars: bool) -> None:
        (classes, width), texture_width = network.head.weight.shape, network.backbone.texture_width
        super().__init__(network.backbone, classes, network.preprocessing.height)
        self.familiarity = _PenalisedFamiliarity(classes, width, texture_width)
        self.exemplars = _Exemplars(texture_width, classes) if with_exemplars else None

    @property
    def keep_float(self) -> list[str]:
        exemplars = ["exemplars", "exemplars.coefficients"] if self.exemplars else []
        return ["head", "texture_head", "familiarity", *exemplars]

    def logits(self, summary: Summary) -> Tensor:
        if not self.exemplars:
            return super().logits(summary)
        return super().logits(summary) + self._votes(summary) * self.exemplars.logit_scale

    def outputs(self, summary: Summary) -> tuple[Tensor, Tensor]:
        probabilities, familiarity = self.logits(summary).softmax(1), self.familiarity(*summary)
        if self.exemplars:
            support = (self._votes(summary) * probabilities).sum(1, keepdim=True)
            familiarity = familiarity - (self.exemplars.enough_support - support).relu()
        return probabilities, familiarity

    def _votes(self, summary: Summary) -> Tensor:
        assert self.exemplars
        return self.exemplars(self.texture_head.saturated(summary.extra))

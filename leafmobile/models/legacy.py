"""The parts that runs from 0.2.0 to 0.4.0 have and new runs lack. They answer, and nothing fits them."""

from collections.abc import Container

import torch
from torch import Tensor, nn

from leafmobile.models.familiarity import Familiarity
from leafmobile.models.leafnet import TextureClassifier
from leafmobile.models.network import Network
from leafmobile.models.summary import Summary

OUTLIER_KINDS = 4
EXEMPLARS, EXEMPLAR_WIDTH = 1024, 64


def with_stored_parts(network: Network, stored: Container[str]) -> Network:
    """`network` as it was built by the release that stored weights of these names."""
    if "familiarity.decoy_directions" not in stored:
        return network
    classes, width = network.familiarity.class_directions.shape
    if isinstance(network, TextureClassifier):
        return _LegacyLeafNet(network, with_exemplars="exemplars.ballots.weight" in stored)
    network.familiarity = _PenalisedFamiliarity(classes, width)
    return network


class _PenalisedFamiliarity(Familiarity):
    """Less a penalty for leaning towards a kind of synthetic outlier, along a linear discriminant."""

    decoy_directions: Tensor
    decoy_offsets: Tensor

    def __init__(self, classes: int, width: int, texture_width: int = 0) -> None:
        super().__init__(classes, width)
        self.register_buffer("decoy_directions", torch.zeros(OUTLIER_KINDS, width + texture_width))
        self.register_buffer("decoy_offsets", torch.zeros(OUTLIER_KINDS))

    def forward(self, features: Tensor, texture: Tensor | None = None) -> Tensor:
        unit = self.unit(features)
        leanings = nn.functional.linear(unit, self.decoy_directions[:, : self.width], self.decoy_offsets)
        if texture is not None:
            leanings = leanings + nn.functional.linear(texture, self.decoy_directions[:, self.width :])
        return self.closeness(unit) - leanings.relu().amax(1, keepdim=True)


class _Exemplars(nn.Module):
    """Kernel ridge regression from the texture to a vote for each class, with the kernel (1 - d²)⁸."""

    enough_support: Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        # The stored weights have these names.
        self.projection = nn.Linear(width, EXEMPLAR_WIDTH)
        self.places = nn.Linear(EXEMPLAR_WIDTH, EXEMPLARS)
        self.ballots = nn.Linear(EXEMPLARS, classes, bias=False)
        self.say = nn.ParameterDict({"factor": torch.ones(1)})
        self.register_buffer("enough_support", torch.zeros(1))

    def forward(self, texture: Tensor) -> Tensor:
        points = self.projection(texture)
        likeness = (self.places(points) - (points * points).sum(1, keepdim=True)).relu()
        for _ in range(3):
            likeness = likeness * likeness
        return self.ballots(likeness)


class _LegacyLeafNet(TextureClassifier):
    """Its familiarity reads the embedding, and loses what the exemplars' vote for the answer falls short."""

    def __init__(self, network: TextureClassifier, with_exemplars: bool) -> None:
        (classes, width), texture_width = network.head.weight.shape, network.backbone.texture_width
        super().__init__(network.backbone, classes, network.preprocessing.height)
        self.familiarity = _PenalisedFamiliarity(classes, width, texture_width)
        self.exemplars = _Exemplars(texture_width, classes) if with_exemplars else None

    @property
    def keep_float(self) -> list[str]:
        exemplars = ["exemplars", "exemplars.ballots"] if self.exemplars else []
        return ["head", "texture_head", "familiarity", *exemplars]

    def logits(self, summary: Summary) -> Tensor:
        if not self.exemplars:
            return super().logits(summary)
        return super().logits(summary) + self._votes(summary) * self.exemplars.say["factor"]

    def outputs(self, summary: Summary) -> tuple[Tensor, Tensor]:
        probabilities, familiarity = self.logits(summary).softmax(1), self.familiarity(*summary)
        if self.exemplars:
            support = (self._votes(summary) * probabilities).sum(1, keepdim=True)
            familiarity = familiarity - (self.exemplars.enough_support - support).relu()
        return probabilities, familiarity

    def _votes(self, summary: Summary) -> Tensor:
        assert self.exemplars
        return self.exemplars(self.texture_head.saturated(summary.extra))

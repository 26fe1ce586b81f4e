"""How like the training photos a photo is, in a form cheap enough to go inside the exported file."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from leafmobile.models.discriminants import class_means, discriminants, spreads
from leafmobile.models.summary import Summary

MOST_DISCOUNTED = 64
MOST_DECOY_KINDS = 4
UNPENALISED_SHARE = 0.97
"""Of the training photos, for each kind of decoy."""


class Familiarity(nn.Module):
    """1 - d² - penalty, where d is the distance from the unit embedding to the nearest class mean.

    The distance is Mahalanobis's, at a low rank: it discounts the directions in which photos of one class
    differ most, such as pose and light, and counts all the others in full. The penalty is for
    leaning further towards a kind of decoy than leaves do.
    """

    channel_scales: Tensor
    class_directions: Tensor
    class_offsets: Tensor
    discount: Tensor
    decoy_directions: Tensor
    decoy_offsets: Tensor

    def __init__(self, classes: int, width: int, extra_width: int = 0) -> None:
        super().__init__()
        self.width, self.extra_width = width, extra_width
        self.register_buffer("channel_scales", torch.ones(width))
        self.register_buffer("class_directions", torch.zeros(classes, width))
        self.register_buffer("class_offsets", torch.zeros(classes))
        self.register_buffer("discount", torch.zeros(min(MOST_DISCOUNTED, max(width // 8, 1)), width))
        self.register_buffer("decoy_directions", torch.zeros(MOST_DECOY_KINDS, width + extra_width))
        self.register_buffer("decoy_offsets", torch.zeros(MOST_DECOY_KINDS))

    def level_channels(self, embeddings: Tensor) -> None:
        """Before `fit`, so that a few loud channels do not drown the quiet ones that strange photos wake."""
        spread = spreads(embeddings)
        self.channel_scales.copy_(spread.mean() / spread)

    def fit(self, embeddings: Tensor, targets: Tensor) -> None:
        units = self._unit(embeddings)
        means, seen = class_means(units, targets, len(self.class_offsets))
        discount = _discount(units - means[targets], len(self.discount))
        # d² = |u - m|² - |D(u - m)|², multiplied out so that `forward` is two products.
        directions = means - means @ discount.T @ discount
        self.class_directions.copy_(2 * directions)
        self.class_offsets.copy_(torch.where(seen, -(directions * means).sum(1), -4))
        self.discount.copy_(discount)

    def fit_decoys(self, photos: Summary, decoys: Sequence[Summary]) -> None:
        """A linear discriminant for each kind, scaled so that a typical decoy lies 1 from a typical leaf."""
        leaves, *kinds = (
            torch.hstack([self._unit(each.embedding), each.extra[:, : self.extra_width]])
            for each in (photos, *decoys)
        )
        spread = torch.cat([spreads(part) for part in leaves.tensor_split([self.width], 1)])
        gaps = torch.stack([kind.mean(0) for kind in kinds]) - leaves.mean(0)
        directions = discriminants(gaps / spread, (leaves - leaves.mean(0)) / spread, shrinkage=1) / spread
        leanings = leaves @ directions.T
        # Where the network can hardly tell them apart, a steep penalty would only magnify rounding.
        scales = torch.maximum((directions * gaps).sum(1), 5 * leanings.std(0)) + 1e-6
        self.decoy_directions[: len(kinds)] = directions / scales[:, None]
        self.decoy_offsets[: len(kinds)] = -leanings.quantile(UNPENALISED_SHARE, 0) / scales

    def forward(self, embedding: Tensor, extra: Tensor | None = None) -> Tensor:
        unit = self._unit(embedding)
        nearest = nn.functional.linear(unit, self.class_directions, self.class_offsets).amax(1, keepdim=True)
        usual = nn.functional.linear(unit, self.discount)
        leanings = nn.functional.linear(unit, self.decoy_directions[:, : self.width], self.decoy_offsets)
        if self.extra_width:
            assert extra is not None
            leanings = leanings + nn.functional.linear(extra, self.decoy_directions[:, self.width :])
        return nearest + (usual * usual).sum(1, keepdim=True) - leanings.relu().amax(1, keepdim=True)

    def _unit(self, embedding: Tensor) -> Tensor:
        scaled = embedding * self.channel_scales
        # By the mean of squares: their sum overflows where a file computes in fp16.
        return scaled / (((scaled * scaled).mean(1, keepdim=True) + 1e-6).sqrt() * self.width**0.5)


def _discount(deviations: Tensor, rank: int) -> Tensor:
    """The directions of most variance, each scaled by what it takes to level it with the rest."""
    variances, directions = torch.linalg.eigh((deviations.T @ deviations).double() / len(deviations))
    # With few photos most variances are zero, and the discount would learn those photos by heart.
    rest = variances[:-rank].mean() + variances.sum() / len(deviations)
    share = (1 - rest / variances[-rank:].clamp(min=rest + 1e-12)).sqrt()
    return (directions[:, -rank:] * share).T.float()

"""How like the training photos a photo is, in a form cheap enough to go inside the exported file."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

MOST_DISCOUNTED = 64
DECOY_KINDS = 3
UNPENALISED_SHARE = 0.97
"""Of the training photos, for each kind of decoy."""


class Familiarity(nn.Module):
    """1 - d² - penalty, where d is the distance from the unit embedding to the nearest class mean.

    The distance is Mahalanobis's, at a low rank: it discounts the directions in which photos of one class
    differ most, such as pose and light, and counts all the others in full. The penalty is for
    leaning further towards a kind of decoy than leaves do.
    """

    class_directions: Tensor
    class_offsets: Tensor
    discount: Tensor
    decoy_directions: Tensor
    decoy_offsets: Tensor

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.register_buffer("class_directions", torch.zeros(classes, width))
        self.register_buffer("class_offsets", torch.zeros(classes))
        self.register_buffer("discount", torch.zeros(min(MOST_DISCOUNTED, max(width // 8, 1)), width))
        self.register_buffer("decoy_directions", torch.zeros(DECOY_KINDS, width))
        self.register_buffer("decoy_offsets", torch.zeros(DECOY_KINDS))

    def fit(self, embeddings: Tensor, targets: Tensor) -> None:
        units = nn.functional.normalize(embeddings.float())
        counts = torch.bincount(targets, minlength=len(self.class_offsets))
        means = units.new_zeros(self.class_directions.shape).index_add_(0, targets, units)
        means /= counts.clamp(min=1)[:, None]
        discount = _discount(units - means[targets], len(self.discount))
        # d² = |u - m|² - |D(u - m)|², multiplied out so that `forward` is two products.
        directions = means - means @ discount.T @ discount
        self.class_directions.copy_(2 * directions)
        self.class_offsets.copy_(torch.where(counts > 0, -(directions * means).sum(1), -4))
        self.discount.copy_(discount)

    def fit_decoys(self, embeddings: Tensor, decoys: Sequence[Tensor]) -> None:
        """A linear discriminant for each kind, scaled so that a typical decoy lies 1 from a typical leaf."""
        units = nn.functional.normalize(embeddings.float())
        covariance = units.T.cov()
        covariance.diagonal().add_(covariance.diagonal().mean() + 1e-6)
        gaps = torch.stack([nn.functional.normalize(kind.float()).mean(0) - units.mean(0) for kind in decoys])
        directions = torch.linalg.solve(covariance, gaps.T).T
        leanings = units @ directions.T
        # Where the network can hardly tell them apart, a steep penalty would only magnify rounding.
        scales = torch.maximum((directions * gaps).sum(1), 5 * leanings.std(0)) + 1e-6
        self.decoy_directions.copy_(directions / scales[:, None])
        self.decoy_offsets.copy_(-leanings.quantile(UNPENALISED_SHARE, 0) / scales)

    def forward(self, embedding: Tensor) -> Tensor:
        # By the mean of squares: their sum overflows where a file computes in fp16.
        length = ((embedding * embedding).mean(1, keepdim=True) + 1e-6).sqrt() * embedding.shape[1] ** 0.5
        unit = embedding / length
        nearest = nn.functional.linear(unit, self.class_directions, self.class_offsets).amax(1, keepdim=True)
        usual = nn.functional.linear(unit, self.discount)
        penalties = nn.functional.linear(unit, self.decoy_directions, self.decoy_offsets).relu()
        return nearest + (usual * usual).sum(1, keepdim=True) - penalties.amax(1, keepdim=True)

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *others: Any) -> None:
        """Version 1 lacks these. At zero they give the plain cosine that its thresholds were set for."""
        for name in ("class_offsets", "discount", "decoy_directions", "decoy_offsets"):
            state.setdefault(prefix + name, torch.zeros_like(self.get_buffer(name)))
        super()._load_from_state_dict(state, prefix, *others)


def _discount(deviations: Tensor, rank: int) -> Tensor:
    """The directions of most variance, each scaled by what it takes to level it with the rest."""
    variances, directions = torch.linalg.eigh((deviations.T @ deviations).double() / len(deviations))
    # With few photos most variances are zero, and the discount would learn those photos by heart.
    rest = variances[:-rank].mean() + variances.sum() / len(deviations)
    share = (1 - rest / variances[-rank:].clamp(min=rest + 1e-12)).sqrt()
    return (directions[:, -rank:] * share).T.float()

"""The out-of-distribution score: how like the training photos a photo is, computed inside the file."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

MOST_DISCOUNTED = 64
STANDARD_MEAN = 2
"""The mean that `standardize` gives each channel. With a mean of 0, a usual photo and a strange one in the
same direction would become the same at unit length."""
LARGEST_SQUARED = 64
"""Values are brought to at most this size before they are squared. A file may compute in fp16, which holds
nothing over 65,504 or under 0.00006."""
_LEAST_POWER = 1e-6
LEAST_SCALE = 0.01
"""Above 0, so that the classes keep their order."""
LARGEST_LEAD = 60
"""Of one logit over another. Noise can give thousands, which would still be sure at the least scale."""


class Familiarity(nn.Module):
    """1 - d², where d is the distance from the features, at unit length, to the nearest class mean.

    The distance is Mahalanobis's (Lee et al. 2018), at a low rank: it discounts the directions in which
    photos of one class differ most, such as pose and light, and counts all the others in full.
    Until it is fitted, it is 1.
    """

    channel_scales: Tensor
    channel_offsets: Tensor
    class_directions: Tensor
    class_offsets: Tensor
    discount: Tensor

    def __init__(self, classes: int, width: int, most_discounted: int = MOST_DISCOUNTED) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("channel_scales", torch.ones(width))
        self.register_buffer("channel_offsets", torch.zeros(width))
        self.register_buffer("class_directions", torch.zeros(classes, width))
        self.register_buffer("class_offsets", torch.ones(classes))
        self.register_buffer("discount", torch.zeros(min(most_discounted, max(width // 8, 1)), width))

    def standardize(self, parts: Sequence[Tensor]) -> None:
        """Before `fit`, for features that join parts of different sizes: every channel then counts alike."""
        scales = 1 / torch.cat([spreads(part) for part in parts])
        self.channel_scales.copy_(scales)
        self.channel_offsets.copy_(STANDARD_MEAN - scales * torch.cat([part.mean(0) for part in parts]))

    def fit(self, features: Tensor, targets: Tensor) -> None:
        units = self.unit(features)
        means, seen = class_means(units, targets, len(self.class_offsets))
        discount = _whitening(units - means[targets], len(self.discount))
        # d² = |u - m|² - |D(u - m)|², multiplied out so that it takes two products.
        directions = means - means @ discount.T @ discount
        self.class_directions.copy_(2 * directions)
        self.class_offsets.copy_(torch.where(seen, -(directions * means).sum(1), -4))
        self.discount.copy_(discount)

    def forward(self, features: Tensor) -> Tensor:
        unit, squared_length = self._normalized(features)
        return squared_length - self._squared_distance(unit)

    def unit(self, features: Tensor) -> Tensor:
        return self._normalized(features)[0]

    def _normalized(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """With its squared length, which is 1 unless the features all but vanish."""
        scaled = features * self.channel_scales + self.channel_offsets
        scaled = scaled / (scaled.abs().amax(1, keepdim=True) / LARGEST_SQUARED).clamp(min=1)
        power = (scaled * scaled).mean(1, keepdim=True)
        floored = power + _LEAST_POWER
        return scaled / (floored.sqrt() * self.width**0.5), power / floored

    def _squared_distance(self, unit: Tensor) -> Tensor:
        """Multiplied out around the classes' centre, where its terms are small.

        Around 0 they are near 1 and cancel, which in fp16 leaves too few digits for the flattening's slope.
        """
        centre = self._centre()
        direction = centre - centre @ self.discount.T @ self.discount
        directions = self.class_directions - 2 * direction
        offsets = self.class_offsets + (self.class_directions - direction) @ centre
        away = unit - centre
        nearest = nn.functional.linear(away, directions, offsets).amax(1, keepdim=True)
        return _squared_length(away) - _squared_length(nn.functional.linear(away, self.discount)) - nearest

    def _centre(self) -> Tensor:
        """Of the class means, at unit length. Any centre gives the same distances, up to rounding."""
        total, kept = self.class_directions.sum(0), (1 - self.discount.square().sum(1)).clamp(min=1e-3)
        return nn.functional.normalize(total + (self.discount @ total / kept) @ self.discount, dim=0)


def _squared_length(vectors: Tensor) -> Tensor:
    """For vectors of a length up to 2."""
    gain = LARGEST_SQUARED / 2
    raised = vectors * gain
    return (raised * raised).mean(1, keepdim=True) * (vectors.shape[1] / gain**2)


def _whitening(deviations: Tensor, rank: int) -> Tensor:
    """The directions of most variance, each scaled by what it takes to level it with the rest."""
    variances, directions = torch.linalg.eigh((deviations.T @ deviations).double() / len(deviations))
    # With few photos most variances are zero, and the discount would learn those photos by heart.
    rest = variances[:-rank].mean() + variances.sum() / len(deviations)
    share = (1 - rest / variances[-rank:].clamp(min=rest + 1e-12)).sqrt()
    return (directions[:, -rank:] * share).T.float()


def spreads(values: Tensor) -> Tensor:
    """Each column's standard deviation, with a floor, so that one that hardly moves is not all rounding."""
    variances = (values - values.mean(0)).square().mean(0)
    return (variances + 0.01 * variances.mean() + 1e-12).sqrt()


def class_means(values: Tensor, targets: Tensor, classes: int) -> tuple[Tensor, Tensor]:
    """The means, which are zero for a class with no photo, and which classes have one."""
    counts = torch.bincount(targets, minlength=classes)
    sums = values.new_zeros(classes, values.shape[1]).index_add_(0, targets, values)
    return sums / counts.clamp(min=1)[:, None], counts > 0


def discriminants(gaps: Tensor, deviations: Tensor, shrinkage: float) -> Tensor:
    """For each of `gaps`, the direction in which it stands out most from the `deviations`.

    `shrinkage` adds that share of the mean variance in every direction, since photos are too few to show all.
    """
    covariance = deviations.T @ deviations / len(deviations)
    covariance.diagonal().add_(shrinkage * covariance.diagonal().mean() + 1e-3)
    return torch.linalg.solve(covariance, gaps.T).T


class Flattening(nn.Module):
    """A temperature that rises as familiarity falls. Until it is fitted, it changes nothing."""

    slope: Tensor
    offset: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("slope", torch.zeros(1))
        self.register_buffer("offset", torch.ones(1))

    def fit(self, ramp_start: float, ramp_end: float) -> None:
        """The logits shrink linearly between these two familiarities."""
        span = max(ramp_end - ramp_start, 1e-4)  # a steeper ramp's start would be lost in rounding
        self.slope.fill_(1 / span)
        self.offset.fill_(-ramp_start / span)

    def forward(self, logits: Tensor, familiarity: Tensor) -> Tensor:
        shortfall = (logits.amax(-1, keepdim=True) - logits - LARGEST_LEAD).relu()
        # From 1, so that no two large terms cancel in fp16.
        scale = (familiarity - 1) * self.slope + (self.slope + self.offset)
        return (logits + shortfall) * scale.clamp(LEAST_SCALE, 1)

    def undo(self, probabilities: np.ndarray, familiarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A classifier's outputs as they would be without flattening."""
        scales = self(torch.ones(1), torch.tensor(familiarity))
        return (torch.tensor(probabilities).log() / scales).softmax(1).numpy(), familiarity

"""Remembered training photos, which vote on a new one's class as far as its texture is like theirs."""

import numpy as np
import torch
from torch import Tensor, nn

from leafmobile.models.discriminants import spreads

EXEMPLARS = 1024
DIRECTIONS = 64
WHITENING = 1 / 3
"""At 0 the few widest directions would decide alone, and at 1/2 the narrowest would count as much."""
SHARPNESS = 2.6
"""Two photos at the usual distance are alike by about exp(-SHARPNESS)."""
RIDGE = 0.003
ROUNDS = 4


class Exemplars(nn.Module):
    """Kernel ridge regression on a subset of the photos (Nyström's method).

    A class's vote is near 1 among its own photos. Unlike a logit, it fades to 0 away from them.
    """

    enough_support: Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, DIRECTIONS)
        self.places = nn.Linear(DIRECTIONS, EXEMPLARS)
        self.ballots = nn.Linear(EXEMPLARS, classes, bias=False)
        self.say = Gain(5)
        self.register_buffer("enough_support", torch.zeros(1))
        self.requires_grad_(False)
        self.ballots.weight.zero_()

    def fit(self, texture: Tensor, targets: Tensor, random: np.random.Generator) -> None:
        self._fit_projection(texture)
        points = self.projection(texture)
        wanted = nn.functional.one_hot(targets, self.ballots.out_features).float()
        # Every class weighs the same, since the photos of one that is outvoted seem strange.
        weights = torch.bincount(targets)[targets, None] ** -0.5
        chosen, misses = np.empty(0, int), np.ones(len(points))
        # Each round remembers more of the photos that the last one got most wrong.
        for count in np.linspace(0, min(EXEMPLARS, len(points)), ROUNDS + 1)[1:].astype(int):
            odds = misses**2 + 1e-12
            odds[chosen] = 0
            chosen = np.r_[chosen, random.choice(len(odds), count - len(chosen), False, odds / odds.sum())]
            self.places.weight[:count] = 2 * points[chosen]
            self.places.bias[:count] = 1 - points[chosen].square().sum(1)
            likeness = self._likeness(points)[:, :count]
            self.ballots.weight[:, :count] = _ridge(weights * likeness, weights * wanted).T
            misses = (likeness @ self.ballots.weight[:, :count].T - wanted).square().sum(1).double().numpy()

    def forward(self, texture: Tensor) -> Tensor:
        """The votes, `[N, K]`."""
        return self.ballots(self._likeness(self.projection(texture)))

    def shortfall(self, support: Tensor) -> Tensor:
        """What an answer loses in familiarity, with this little `support`."""
        return (self.enough_support - support).relu()

    def _likeness(self, points: Tensor) -> Tensor:
        """(1 - d²)⁸ to each exemplar: a bell, in operations that every format has."""
        likeness = (self.places(points) - (points * points).sum(1, keepdim=True)).relu()
        for _ in range(3):
            likeness = likeness * likeness
        return likeness

    def _fit_projection(self, texture: Tensor) -> None:
        centre, spread = texture.mean(0), spreads(texture)
        standard = (texture - centre) / spread
        variances, directions = torch.linalg.eigh(standard.T @ standard / len(standard))
        variances = variances[-DIRECTIONS:]
        # Few photos leave some directions empty or nearly so, and whitening would magnify those most.
        scales = (variances > 1e-3) * variances.clamp(min=1) ** -WHITENING
        usual_distance = (2 * (variances * scales**2).sum()).clamp(min=1).sqrt()
        scales *= (SHARPNESS / 8) ** 0.5 / usual_distance
        self.projection.weight.copy_((directions[:, -DIRECTIONS:] * scales).T / spread)
        self.projection.bias.copy_(-self.projection.weight @ centre)
        self.places.weight.zero_()
        self.places.bias.zero_()


class Gain(nn.Module):
    """From votes to logits."""

    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = nn.Parameter(torch.full((1,), float(factor)))

    def forward(self, votes: Tensor) -> Tensor:
        return votes * self.factor


def support(votes: Tensor, probabilities: Tensor) -> Tensor:
    """The vote for each answer, `[N, 1]`. A torn answer mixes its classes', so nothing jumps."""
    return (votes * probabilities).sum(1, keepdim=True)


def _ridge(inputs: Tensor, wanted: Tensor) -> Tensor:
    products = (inputs.T @ inputs).double()
    products.diagonal().add_(RIDGE * products.diagonal().mean())
    return torch.linalg.solve(products, (inputs.T @ wanted).double()).float()

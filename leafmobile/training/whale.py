"""The whale optimisation algorithm (Mirjalili and Lewis 2016) with Lévy flight (Quan et al. 2023)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_BETA = 1.5
LEVY_SIGMA = (
    math.gamma(1 + _BETA)
    * math.sin(math.pi * _BETA / 2)
    / (_BETA * math.gamma((1 + _BETA) / 2) * 2 ** ((_BETA - 1) / 2))
) ** (1 / _BETA)


@dataclass(frozen=True)
class Hunt:
    positions: Floats
    """`[round, whale, coordinate]`. Round 0 is the first population."""
    costs: Floats
    """`[round, whale]`."""

    @property
    def best(self) -> Floats:
        return self.positions[np.unravel_index(self.costs.argmin(), self.costs.shape)]

    @property
    def convergence(self) -> Floats:
        """The lowest cost so far, after each round."""
        return np.minimum.accumulate(self.costs.min(axis=1))


def minimise(
    costs_of: Callable[[Floats], ArrayLike],
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    whales: int,
    iterations: int,
    random: np.random.Generator,
    start: ArrayLike | None = None,
) -> Hunt:
    """Search a box. `costs_of` takes all positions, `[whale, coordinate]`. One whale begins at `start`."""
    lower, upper = np.asarray(lower, float), np.asarray(upper, float)
    positions = np.empty((iterations + 1, whales, lower.size))
    costs = np.empty((iterations + 1, whales))
    positions[0] = random.uniform(lower, upper, positions[0].shape)
    if start is not None:
        positions[0, 0] = start
    costs[0] = costs_of(positions[0])
    for done in range(iterations):
        best = Hunt(positions[: done + 1], costs[: done + 1]).best
        moved = _swim(positions[done], best, 2 * (1 - done / iterations), random)
        positions[done + 1] = np.clip(_levy_flight(moved, random), lower, upper)
        costs[done + 1] = costs_of(positions[done + 1])
    return Hunt(positions, costs)


def _swim(pod: Floats, best: Floats, reach: float, random: np.random.Generator) -> Floats:
    r1, r2, p = random.random((3, len(pod), 1))
    turn = random.uniform(-1, 1, (len(pod), 1))
    step = 2 * reach * r1 - reach  # Quan et al. misprint this without "- reach"
    prey = np.where(abs(step) < 1, best, pod[random.integers(len(pod), size=len(pod))])
    encircling = prey - step * abs(2 * r2 * prey - pod)
    spiralling = abs(best - pod) * np.exp(turn) * np.cos(2 * np.pi * turn) + best
    return np.where(p < 0.5, encircling, spiralling)


def _levy_flight(pod: Floats, random: np.random.Generator) -> Floats:
    u, v = random.normal(0, LEVY_SIGMA, pod.shape), random.normal(0, 1, pod.shape)
    return pod + 0.01 * pod * u / abs(v) ** (1 / _BETA)

"""The geometry of the report's scatter charts. The template draws them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Self, TypeVar

Row = TypeVar("Row")

_MOST_STEPS = 5
_ACROSS, _UP = (52, 364), (196, 14)  # the ends of the axes, in the picture's units
_CLEARANCE = 14  # around a number

Position = tuple[float, float]


class Quantity(NamedTuple, Generic[Row]):
    name: str
    unit: str
    read: Callable[[Row], float | None]
    ceiling: float = math.inf
    """A quantity with a ceiling is drawn close up, and any other from zero or on a logarithmic axis."""


@dataclass(frozen=True)
class Axis:
    quantity: Quantity[Any]
    ticks: list[float]
    ends: tuple[int, int]
    logarithmic: bool = False

    @classmethod
    def covering(cls, quantity: Quantity[Any], values: Sequence[float], ends: tuple[int, int]) -> Self:
        low, high = min(values), max(values)
        if quantity.ceiling < math.inf:
            return cls(quantity, _linear_ticks(max(0, low - 1), min(quantity.ceiling, high + 1)), ends)
        if high >= 10 * low > 0:
            return cls(quantity, _logarithmic_ticks(low / 1.05, 1.05 * high), ends, logarithmic=True)
        return cls(quantity, _linear_ticks(0, 1.05 * high), ends)

    @property
    def title(self) -> str:
        return f"{self.quantity.name} ({self.quantity.unit}{', log scale' if self.logarithmic else ''})"

    def position(self, value: float) -> float:
        scale = math.log if self.logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        return round(self.ends[0] + (scale(value) - low) / (high - low) * (self.ends[1] - self.ends[0]), 1)


def _linear_ticks(low: float, high: float) -> list[float]:
    least = (high - low) / _MOST_STEPS
    power = 10 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    return [
        round(index * step, 9)
        for index in range(math.floor(low / step), math.ceil(round(high / step, 9)) + 1)
    ]


def _logarithmic_ticks(low: float, high: float) -> list[float]:
    factors = (1, 2, 5) if high < 100 * low else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [round(factor * 10.0**power, 9) for power in powers for factor in factors]
    return ticks[bisect_right(ticks, low) - 1 : bisect_left(ticks, high) + 1]


class Point(NamedTuple):
    name: str
    mark: Position
    """Always where its figures put it."""
    label: Position
    """Where its number is written, clear of the marks and of the other numbers."""


class Chart(NamedTuple):
    x: Axis
    y: Axis
    points: list[Point]


def scatter(
    across: Quantity[Row], up: Quantity[Row], rows: Sequence[Row], name: Callable[[Row], str]
) -> Chart | None:
    """Of the rows that have both figures, if any does."""
    pairs = [(row, across.read(row), up.read(row)) for row in rows]
    known = [(row, x, y) for row, x, y in pairs if x is not None and y is not None]
    if not known:
        return None
    _, xs, ys = zip(*known, strict=True)
    chart = Chart(Axis.covering(across, xs, _ACROSS), Axis.covering(up, ys, _UP), [])
    marks = [(chart.x.position(x), chart.y.position(y)) for _, x, y in known]
    taken = list(marks)
    for (row, _, _), mark in zip(known, marks, strict=True):
        taken.append(_free_position(mark, taken))
        chart.points.append(Point(name(row), mark, taken[-1]))
    return chart


def _free_position(mark: Position, taken: Sequence[Position]) -> Position:
    """The nearest one inside the chart. Files of one model often have nearly the same figures."""
    (left, right), (bottom, top) = _ACROSS, _UP
    # Level with the mark comes first, so that the numbers read in the order of the marks' heights.
    around = [
        (round(mark[0] + radius * math.cos(angle), 1), round(mark[1] + radius * math.sin(angle), 1))
        for radius in range(_CLEARANCE + 1, 6 * _CLEARANCE, _CLEARANCE // 2)
        for angle in map(math.radians, (0, 180, -45, 45, -135, 135, -90, 90))
    ]
    inside = [(x, y) for x, y in around if left + 4 <= x <= right + 8 and top - 6 <= y <= bottom - 4]
    free = (each for each in inside if all(math.dist(each, other) >= _CLEARANCE for other in taken))
    return next(free, inside[0])

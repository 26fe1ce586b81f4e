"""Cross-layer equalisation. A tensor has one int8 scale, so a narrow channel that matters must be widened."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.passes.rescale import ScaleGroup, group_around
from leafmobile.compiler.quantize.histogram import Histogram

# Noise accepted above the least possible. It leaves headroom in channels that calibration saw little of.
SLACK = 2
LARGEST_FACTOR = 1000


def scale_groups(graph: Graph, tensors: Iterable[str]) -> list[ScaleGroup]:
    """Those that hold these tensors, where there are any."""
    groups: list[ScaleGroup] = []
    for name in tensors:
        if not any(name in group.tensors for group in groups) and (group := group_around(graph, name)):
            groups.append(group)
    return groups


def _factors(histograms: Collection[Histogram]) -> np.ndarray:
    """Widen each channel towards the widest, as far as its rounding noise matters."""
    reach = np.max([each.reach for each in histograms], axis=0)
    reach /= max(reach.max(), 1e-12)
    weight = np.sum([each.sensitivity for each in histograms], axis=0) + 1e-30
    # At full width a channel's noise is weight * reach^2. Each may add a share of the mean of those.
    headroom = SLACK * np.mean(weight * reach**2) / weight
    return 1 / np.sqrt(np.clip(reach**2 + headroom, LARGEST_FACTOR**-2, 1))


def equalize(
    graph: Graph, groups: Sequence[ScaleGroup], rounded: Mapping[str, Histogram]
) -> dict[str, Histogram]:
    """Rescale the groups for the sake of the `rounded` tensors, and return those tensors' new histograms."""
    for group, factors in _with_factors(groups, rounded):
        group.rescale(graph, factors)
    return once_equalised(groups, rounded)


def once_equalised(groups: Sequence[ScaleGroup], rounded: Mapping[str, Histogram]) -> dict[str, Histogram]:
    """The histograms that `equalize` would leave."""
    return dict(rounded) | {
        name: rounded[name].scaled(factors)
        for group, factors in _with_factors(groups, rounded)
        for name in group.tensors & rounded.keys()
    }


def _with_factors(
    groups: Sequence[ScaleGroup], rounded: Mapping[str, Histogram]
) -> Iterator[tuple[ScaleGroup, np.ndarray]]:
    for group in groups:
        if names := sorted(group.tensors & rounded.keys()):
            yield group, _factors([rounded[name] for name in names])

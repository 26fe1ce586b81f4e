"""Cross-layer equalisation. A tensor has one int8 scale, so a narrow channel that matters must be widened."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from leafmobile.compiler.ir.dtype import INT8
from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.passes.rescale import ScaleGroup, group_around, move_factors_to_gates
from leafmobile.compiler.quantize.histogram import Histogram

# Noise accepted above the least possible. It leaves headroom in channels that calibration saw little of.
SLACK = 2
LARGEST_FACTOR = 1000
STRENGTHS = np.linspace(1, 0, 11)


def scale_groups(graph: Graph, tensors: Iterable[str]) -> list[ScaleGroup]:
    """Those that hold these tensors, where there are any."""
    groups: list[ScaleGroup] = []
    for name in tensors:
        if not any(name in group.tensors for group in groups) and (group := group_around(graph, name)):
            groups.append(group)
    return groups


def widening_factors(histograms: Collection[Histogram]) -> np.ndarray:
    """Widen each channel towards the widest, as far as its rounding noise matters."""
    reach = np.max([each.reach for each in histograms], axis=0)
    reach /= max(reach.max(), 1e-12)
    weight = np.sum([each.sensitivity for each in histograms], axis=0) + 1e-30
    # At full width a channel's noise is weight * reach^2. Each may add a share of the mean of those.
    headroom = SLACK * np.mean(weight * reach**2) / weight
    return 1 / np.sqrt(np.clip(reach**2 + headroom, LARGEST_FACTOR**-2, 1))


def _tempered(
    graph: Graph, readers: Sequence[Node], inputs: Mapping[str, Histogram], factors: np.ndarray
) -> np.ndarray:
    """The power of the factors with the least noise, as with SmoothQuant's strength (Xiao et al. 2023).

    A layer that reads a widened channel gets smaller weights for it, and rounds those more coarsely.
    """
    mixing = [
        reader
        for reader in readers
        if reader.groups == 1 and reader.inputs[0] in inputs and (reader.quantized or reader.op == "linear")
    ]

    def noise(each: np.ndarray) -> float:
        return sum(
            _noise(graph.constants[layer.inputs[1]], inputs[layer.inputs[0]], each) for layer in mixing
        )

    return min((factors**strength for strength in STRENGTHS), key=noise)


def _noise(weight: np.ndarray, inputs: Histogram, factors: np.ndarray) -> float:
    """In a layer's outputs, from rounding its inputs and its weights once those are rescaled."""
    weights = weight.reshape(*weight.shape[:2], -1) / factors[:, None]
    input_step = (inputs.reach * factors).max() / (INT8.max - INT8.min)
    weight_steps = np.abs(weights).max((1, 2)) / INT8.max
    from_inputs = input_step**2 * np.square(weights).sum()
    from_weights = np.square(weight_steps).sum() * weights.shape[2] * (inputs.variance * factors**2).sum()
    return float(from_inputs + from_weights)


def equalize(
    graph: Graph,
    groups: Sequence[ScaleGroup],
    rounded: Mapping[str, Histogram],
    others: Mapping[str, Histogram] | None = None,
) -> dict[str, Histogram]:
    """Rescale the groups for the sake of the `rounded` tensors. Gives all the new histograms."""
    chosen = list(_with_factors(graph, groups, rounded))
    for group, factors in chosen:
        group.rescale(graph, factors)
    move_factors_to_gates(graph)
    return _scaled({**(others or {}), **rounded}, chosen)


def once_equalised(
    graph: Graph, groups: Sequence[ScaleGroup], rounded: Mapping[str, Histogram]
) -> dict[str, Histogram]:
    """The histograms that `equalize` would leave."""
    return _scaled(rounded, _with_factors(graph, groups, rounded))


def _scaled(
    rounded: Mapping[str, Histogram], chosen: Iterable[tuple[ScaleGroup, np.ndarray]]
) -> dict[str, Histogram]:
    return dict(rounded) | {
        name: rounded[name].scaled(factors)
        for group, factors in chosen
        for name in group.tensors & rounded.keys()
    }


def _with_factors(
    graph: Graph, groups: Sequence[ScaleGroup], rounded: Mapping[str, Histogram]
) -> Iterator[tuple[ScaleGroup, np.ndarray]]:
    for group in groups:
        if names := sorted(group.tensors & rounded.keys()):
            yield (
                group,
                _tempered(graph, group.readers, rounded, widening_factors([rounded[name] for name in names])),
            )

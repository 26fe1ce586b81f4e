"""Choosing each activation's grid by its error, since a few outliers would waste most levels of min-max."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import torch

from leafmobile.compiler.ir.execute import Batch
from leafmobile.compiler.ir.graph import INPUT, Graph
from leafmobile.compiler.ir.qparams import HIGHEST, LOWEST, Grid
from leafmobile.compiler.quantize.placement import grid_sharers
from leafmobile.compiler.quantize.statistics import ChannelStatistics, values_that_matter

BINS = 1024
SHRINKS = np.linspace(0.2, 1, 17)
# Clipping errors all point one way, and strong responses are what finds a small lesion.
CLIPPING_WEIGHT = 4

PIXEL_GRID = Grid.spanning(0, 255)
# TFLite fixes the grid of an int8 sigmoid, and XNNPACK follows it.
SIGMOID_GRID = Grid(np.array(1 / 256, np.float32), LOWEST)
# Beyond this a sigmoid's int8 output no longer changes.
SIGMOID_REACH = 6.25


def choose_activation_grids(
    graph: Graph, batches: Sequence[Batch], statistics: Mapping[str, ChannelStatistics]
) -> dict[str, Grid]:
    """Grids for a graph whose nodes are marked. It is run in float."""
    grids: dict[str, Grid] = {}
    spans: dict[str, tuple[float, float]] = {}
    sharers = grid_sharers(graph)
    for tensors in sharers:
        if fixed := _fixed_grid(graph, tensors):
            grids |= dict.fromkeys(tensors, fixed)
        else:
            low = min(0.0, *(float(statistics[tensor].low.min()) for tensor in tensors))
            high = max(1e-6, *(float(statistics[tensor].high.max()) for tensor in tensors))
            if all(reader.op == "sigmoid" for tensor in tensors for reader in graph.consumers(tensor)):
                low, high = max(low, -SIGMOID_REACH), min(high, SIGMOID_REACH)
            spans |= dict.fromkeys(tensors, (low, high))
    counts = {tensor: np.zeros(BINS) for tensor in spans}
    for batch in batches:
        for tensor, values in values_that_matter(graph.in_float(), batch):
            if tensor in spans:
                counts[tensor] += torch.histc(values.clamp(*spans[tensor]), BINS, *spans[tensor]).numpy()
    for tensors in sharers:
        if (member := min(tensors)) in spans:
            pooled = np.sum([counts[tensor] for tensor in tensors], axis=0)
            grids |= dict.fromkeys(tensors, least_error_grid(pooled, *spans[member]))
    return grids


def least_error_grid(counts: np.ndarray, low: float, high: float) -> Grid:
    """The grid that best trades rounding against clipping, for a histogram from `low` to `high`."""
    edges = np.linspace(low, high, len(counts) + 1)
    values = (edges[:-1] + edges[1:]) / 2
    # Zeros, of which ReLU makes many, are exact on any grid.
    rounded = counts[(edges[:-1] > 0) | (edges[1:] < 0)].sum()
    bounds = np.array(list(product(np.unique(low * SHRINKS), high * SHRINKS)))
    lows, highs = bounds[:, :1], bounds[:, 1:]
    clipping = np.square(values - values.clip(lows, highs)) @ counts
    rounding = rounded * np.square((highs - lows).ravel() / (HIGHEST - LOWEST)) / 12
    return Grid.spanning(*bounds[np.argmin(CLIPPING_WEIGHT * clipping + rounding)].tolist())


def _fixed_grid(graph: Graph, tensors: set[str]) -> Grid | None:
    if INPUT in tensors:
        return PIXEL_GRID
    for node in graph.nodes:
        if node.name in tensors and node.op == "sigmoid":
            return SIGMOID_GRID
        if node.name in tensors and node.op == "add" and node.inputs[0] == INPUT:
            # Centred pixels are whole numbers still.
            offset = graph.constants[node.inputs[1]].item()
            return Grid.spanning(offset, 255 + offset)
    return None

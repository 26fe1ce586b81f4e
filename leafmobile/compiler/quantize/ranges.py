"""Choosing each activation's range by its error, since a few outliers would waste most levels of min-max."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import torch

from leafmobile.compiler.ir.dtype import INT8
from leafmobile.compiler.ir.execute import Batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.quantize.placement import shared_qparams_groups
from leafmobile.compiler.quantize.statistics import ChannelStatistics, values_that_matter

BINS = 1024
SHRINKS = np.linspace(0.2, 1, 17)
# Clipping errors all point one way, and strong responses are what finds a small detail.
CLIPPING_WEIGHT = 4

PIXEL_QPARAMS = QuantParams.from_range(0, 255)
# TFLite fixes the scale of an int8 sigmoid, and XNNPACK follows it.
SIGMOID_QPARAMS = QuantParams(np.array(1 / 256, np.float32), INT8.min)
# Beyond this a sigmoid's int8 output no longer changes.
SIGMOID_REACH = 6.25


def choose_activation_qparams(
    graph: Graph, batches: Sequence[Batch], statistics: Mapping[str, ChannelStatistics]
) -> dict[str, QuantParams]:
    """For a graph whose nodes are marked. It is run in float."""
    qparams: dict[str, QuantParams] = {}
    spans: dict[str, tuple[float, float]] = {}
    groups = shared_qparams_groups(graph)
    for tensors in groups:
        if fixed := _fixed_qparams(graph, tensors):
            qparams |= dict.fromkeys(tensors, fixed)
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
    for tensors in groups:
        if (member := min(tensors)) in spans:
            pooled = np.sum([counts[tensor] for tensor in tensors], axis=0)
            qparams |= dict.fromkeys(tensors, least_error_qparams(pooled, *spans[member]))
    return qparams


def least_error_qparams(counts: np.ndarray, low: float, high: float) -> QuantParams:
    """The range that best trades rounding against clipping, for a histogram from `low` to `high`."""
    edges = np.linspace(low, high, len(counts) + 1)
    values = (edges[:-1] + edges[1:]) / 2
    # Zeros, of which ReLU makes many, are exact at any scale.
    rounded = counts[(edges[:-1] > 0) | (edges[1:] < 0)].sum()
    bounds = np.array(list(product(np.unique(low * SHRINKS), high * SHRINKS)))
    lows, highs = bounds[:, :1], bounds[:, 1:]
    clipping = np.square(values - values.clip(lows, highs)) @ counts
    rounding = rounded * np.square((highs - lows).ravel() / (INT8.max - INT8.min)) / 12
    return QuantParams.from_range(*bounds[np.argmin(CLIPPING_WEIGHT * clipping + rounding)].tolist())


def _fixed_qparams(graph: Graph, tensors: set[str]) -> QuantParams | None:
    if tensors.intersection(graph.images):
        return PIXEL_QPARAMS
    for node in graph.nodes:
        if node.name in tensors and node.op == "sigmoid":
            return SIGMOID_QPARAMS
        centres_pixels = node.op == "add" and node.inputs[0] in graph.images
        if (
            node.name in tensors
            and centres_pixels
            and (offset := graph.constants.get(node.inputs[1])) is not None
        ):
            # No pixel is clipped. With one whole offset for all colours, none is rounded either.
            return QuantParams.from_range(float(offset.min()), 255 + float(offset.max()))
    return None

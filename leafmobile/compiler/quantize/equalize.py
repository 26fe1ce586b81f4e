"""Cross-layer equalisation. A tensor has one int8 scale, so a narrow channel that matters must be widened."""

from collections.abc import Sequence
from math import prod

import numpy as np

from leafmobile.compiler.ir.execute import Batch
from leafmobile.compiler.ir.graph import WEIGHTED, Graph, Node
from leafmobile.compiler.passes.rescale import ScaleGroup, find_group, scale_outputs
from leafmobile.compiler.quantize.channels import Channels
from leafmobile.compiler.quantize.sensitivity import channel_sensitivity
from leafmobile.compiler.quantize.statistics import channel_statistics
from leafmobile.compiler.quantize.swish import Swish, find_swishes, make_scalable

# Equalising across a swish takes an extra layer, which must remove this much of an output's variance.
WORTHWHILE_NOISE = 0.04**2
# On a Cortex-A55 each value of such a layer costs five instructions, so this adds a sixth to a MobileNetV3.
EXTRA_VALUES_PER_MAC = 0.01
SENSITIVITY_BATCHES = 2
EXCITATION_ROOM = 2
LARGEST_EXCITATION_FACTOR = 8


def equalize(graph: Graph, batches: Sequence[Batch], within_budget: bool = True) -> None:
    channels = Channels(
        channel_statistics(graph, batches), channel_sensitivity(graph, batches[:SENSITIVITY_BATCHES])
    )
    for node in graph.nodes:
        _widen_excitation(graph, node, channels)
    for swish in _swishes_worth_scaling(graph, channels, within_budget):
        make_scalable(graph, swish)
    done: set[str] = set()
    for name in channels.sensitivity:
        if name not in done and (group := find_group(graph, name)):
            group.rescale(graph, channels.factors(group.tensors))
            done |= group.tensors


def _widen_excitation(graph: Graph, product: Node, channels: Channels) -> None:
    """A squeeze-excite channel that only opens a little gets few levels: scale it up, and undo that after.

    The channel then saturates sooner, as under any narrower range, so it is left room to open further.
    """
    excitation = graph.producer(product.inputs[-1]) if product.op == "mul" else None
    if not (excitation and excitation.op == "conv" and excitation.activation == "relu6"):
        return
    group = find_group(graph, product.name, scaled_by_caller=True)
    if group and graph.only_consumer(excitation.name) and excitation.shape[1] == product.shape[1]:
        factors = np.clip(channels.factors({excitation.name}) / EXCITATION_ROOM, 1, LARGEST_EXCITATION_FACTOR)
        scale_outputs(graph, excitation, factors)
        group.rescale(graph, factors)
        channels.rescale(group.tensors, factors)


def _swishes_worth_scaling(graph: Graph, channels: Channels, within_budget: bool) -> list[Swish]:
    """Those that remove the most noise for their size: as far as the latency budget goes, if it applies."""
    offers = []
    for swish in find_swishes(graph):
        group = _group_once_scalable(graph, swish)
        if group and (removed := channels.noise_removed(group.tensors)) > WORTHWHILE_NOISE:
            offers.append((removed, prod(swish.product.shape), swish))
    layers = (node for node in graph.nodes if node.op in WEIGHTED)
    macs = sum(prod(layer.shape) * prod(graph.shape(layer.inputs[1])[1:]) for layer in layers)
    allowance, chosen = macs * EXTRA_VALUES_PER_MAC, list[Swish]()
    for _, size, swish in sorted(offers, key=lambda offer: offer[0] / offer[1], reverse=True):
        if size <= allowance or not chosen or not within_budget:
            chosen.append(swish)
            allowance -= size
    return chosen


def _group_once_scalable(graph: Graph, swish: Swish) -> ScaleGroup | None:
    if len(swish.product.shape) != 4:
        return None
    trial = graph.copy()
    make_scalable(trial, next(twin for twin in find_swishes(trial) if twin.source == swish.source))
    return find_group(trial, swish.source)

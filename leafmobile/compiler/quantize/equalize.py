"""Cross-layer equalisation. A tensor has one int8 scale, so a narrow channel that matters must be widened."""

from collections.abc import Sequence
from math import prod

import numpy as np

from leafmobile.compiler.ir.execute import Batch
from leafmobile.compiler.ir.graph import WEIGHTED, Graph, Node
from leafmobile.compiler.passes.rescale import ScaleGroup, find_group, scale_outputs
from leafmobile.compiler.quantize.channels import Channels
from leafmobile.compiler.quantize.gates import Gate, find_gates, free_source
from leafmobile.compiler.quantize.sensitivity import channel_sensitivity
from leafmobile.compiler.quantize.statistics import channel_statistics

# Freeing a gate's source costs time on the phone, so it must remove this much of a logit's variance.
WORTHWHILE_NOISE = 0.04**2
# On a Cortex-A55 each freed value costs five instructions, so this adds at most a sixth to MS-Net's.
FREED_VALUES_PER_MAC = 0.01
SENSITIVITY_BATCHES = 2
EXCITATION_ROOM = 2
LARGEST_EXCITATION_FACTOR = 8


def equalize(graph: Graph, batches: Sequence[Batch], thrifty: bool = True) -> None:
    channels = Channels(
        channel_statistics(graph, batches), channel_sensitivity(graph, batches[:SENSITIVITY_BATCHES])
    )
    for node in graph.nodes:
        _widen_excitation(graph, node, channels)
    for gate in _gates_worth_freeing(graph, channels, thrifty):
        free_source(graph, gate)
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
    if group and graph.consumers(excitation.name) == [product] and excitation.shape[1] == product.shape[1]:
        factors = np.clip(channels.factors({excitation.name}) / EXCITATION_ROOM, 1, LARGEST_EXCITATION_FACTOR)
        scale_outputs(graph, excitation, factors)
        group.rescale(graph, factors)
        channels.rescale(group.tensors, factors)


def _gates_worth_freeing(graph: Graph, channels: Channels, thrifty: bool) -> list[Gate]:
    """Those that remove the most noise for their size: if `thrifty`, as far as the time allowed goes."""
    offers = []
    for gate in find_gates(graph):
        group = _group_once_freed(graph, gate)
        if group and (removed := channels.noise_removed(group.tensors)) > WORTHWHILE_NOISE:
            offers.append((removed, prod(gate.product.shape), gate))
    layers = (node for node in graph.nodes if node.op in WEIGHTED)
    macs = sum(prod(layer.shape) * prod(graph.shape(layer.inputs[1])[1:]) for layer in layers)
    allowance, chosen = macs * FREED_VALUES_PER_MAC, list[Gate]()
    for _, size, gate in sorted(offers, key=lambda offer: offer[0] / offer[1], reverse=True):
        if size <= allowance or not chosen or not thrifty:
            chosen.append(gate)
            allowance -= size
    return chosen


def _group_once_freed(graph: Graph, gate: Gate) -> ScaleGroup | None:
    if len(gate.product.shape) != 4:
        return None
    trial = graph.copy()
    free_source(trial, next(twin for twin in find_gates(trial) if twin.source == gate.source))
    return find_group(trial, gate.source)

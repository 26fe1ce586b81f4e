"""Whether a graph's float layers may compute in fp16. XNNPACK has one switch for all of them."""

from dataclasses import replace
from math import sqrt

import numpy as np
import torch
from torch import Tensor

from leafmobile.compiler.cost import instructions
from leafmobile.compiler.ir.execute import Batch, Execution, compute, inputs_of, to_batch
from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.ir.half import LARGEST, HalfExecution, compute_in_half
from leafmobile.compiler.passes.half import for_half, layers_to_centre
from leafmobile.compiler.quantize.objective import objective_values, objectives

LEAST_SAVING, LEAST_SHARE = 500_000, 0.01
"""Of instructions. The first is for a whole network in float, and about a third of a millisecond."""
HEADROOM = 4
"""New photos may reach this many times as far as any that were tried, before a value overflows."""
MOST_NOISE = 0.01
"""The variance that fp16 may add to logits."""
MOST_ERROR = 0.01
"""Of any other output, as a share of its size."""


def suits_half(float_graph: Graph) -> bool:
    """Whether the network is large enough for fp16 to be worth any rounding."""
    return _saving(float_graph) >= LEAST_SAVING


def gains_by_half(graph: Graph) -> bool:
    return _saving(graph) >= LEAST_SHARE * instructions(graph)


def _saving(graph: Graph) -> float:
    without, allowed = (instructions(replace(graph, allows_half=each)) for each in (False, True))
    return without - allowed


@torch.no_grad()
def allow_half(graph: Graph, photos: Batch) -> Graph:
    """The graph with fp16 allowed, or forbidden where it would do harm."""
    graph = replace(graph, allows_half=False)
    allowed = replace(graph, allows_half=True, input_means=_input_means(graph, photos))
    try:
        objective_values(for_half(allowed), _extremes(graph, photos), _ClippedWithHeadroom)
        rounded = objective_values(for_half(allowed), photos, _UnclippedWithHeadroom)
    except OverflowError:
        return graph
    exact = objective_values(graph.in_float(), photos)
    is_sound = all(
        goal.noise(exact, rounded) <= (MOST_NOISE if goal.logits_of else MOST_ERROR**2)
        for goal in objectives(graph)
    )
    return allowed if is_sound else graph


def error_growth(float_graph: Graph, int8_graph: Graph, photos: Batch) -> float:
    """How many times as far from float the answers are on a core with fp16 as on one without."""
    if not int8_graph.allows_half:
        return 1.0
    exact, in_int8, unrounded = (
        objective_values(each, photos) for each in (float_graph, int8_graph, int8_graph.in_float())
    )
    in_half, goal = (
        objective_values(for_half(int8_graph), photos, _OnlyHalfRounded),
        objectives(int8_graph)[0],
    )
    return sqrt(1 + goal.noise(unrounded, in_half) / (goal.noise(exact, in_int8) + 1e-30))


def _input_means(graph: Graph, photos: Batch) -> dict[str, np.ndarray]:
    layers, in_float = {node.name for node in layers_to_centre(graph)}, graph.in_float()
    execution, means = Execution(in_float, photos), {}
    for node in in_float.nodes:
        if node.name in layers:
            means[node.name] = execution.inputs(node)[0].flatten(0, -2).mean(0).numpy()
        execution.step(node)
    return means


class _OnlyHalfRounded(Execution):
    """Int8's own rounding is left out, since it would hide fp16's."""

    def __init__(self, graph: Graph, batch: Batch) -> None:
        super().__init__(graph, batch)
        self._rounded = {*graph.inputs, *(node.name for node in graph.nodes)}

    def _output(self, node: Node) -> Tensor:
        return (compute if node.quantized else compute_in_half)(node, self.inputs(node))


class _WithHeadroom(Execution):
    def _output(self, node: Node) -> Tensor:
        values = super()._output(node)
        if not values.abs().max() <= LARGEST / HEADROOM:  # a NaN fails too
            raise OverflowError(node.layer)
        return values


class _UnclippedWithHeadroom(_WithHeadroom, _OnlyHalfRounded):
    pass


class _ClippedWithHeadroom(_WithHeadroom, HalfExecution):
    """On strange images it is the int8 layers' ranges that keep values from growing block by block."""


def _extremes(graph: Graph, photos: Batch) -> Batch:
    """Black, white and noise. A blank image can leave a normalisation nothing to divide by."""
    return tuple(
        torch.cat([torch.zeros_like(noise), torch.full_like(noise, 255), noise])
        if name in graph.images
        else torch.cat([given[:1]] * 3)
        for name, given, noise in zip(
            graph.inputs,
            inputs_of(photos),
            to_batch(graph.signature, graph.signature.random_inputs()),
            strict=True,
        )
    )

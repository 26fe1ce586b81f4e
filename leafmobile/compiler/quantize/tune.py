"""Quantisation-aware tuning: the int8 graph learns to answer as the float graph does.

Only biases are tuned: what can be undone of rounding and clipping is mostly a shift of each channel.
On MobileNetV3, tuning the weights as well is slower, no closer to float, and can diverge.
"""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from leafmobile.compiler.ir.execute import Batch, tensors
from leafmobile.compiler.ir.graph import WEIGHTED, Graph
from leafmobile.compiler.quantize.objective import objectives
from leafmobile.compiler.quantize.weights import round_bias
from leafmobile.util.progress import track

# In levels of the layer's output per step, which suits every layer whatever its scale.
RATE = 0.015


def tune(float_graph: Graph, int8_graph: Graph, batches: Iterator[Batch], steps: int) -> Graph:
    """A copy of `int8_graph` with tuned biases."""
    graph = int8_graph.copy()
    layers = [node for node in graph.nodes if node.op in WEIGHTED and node.quantized]
    shifts = [torch.zeros(graph.shape(layer.inputs[2]), requires_grad=True) for layer in layers]

    def biases() -> dict[str, Tensor]:
        return {
            layer.inputs[2]: torch.from_numpy(graph.constants[layer.inputs[2]])
            + shift * float(graph.qparams[layer.name].scale)
            for layer, shift in zip(layers, shifts, strict=True)
        }

    goals = objectives(graph)
    optimizer = torch.optim.Adam(shifts, eps=1e-12, fused=True)
    for step in track(range(steps), "Tuning int8"):
        optimizer.param_groups[0]["lr"] = RATE * (1 + math.cos(math.pi * step / steps)) / 2
        batch = next(batches)
        with torch.no_grad():
            expected = tensors(float_graph, batch, [goal.tensor for goal in objectives(float_graph)])
        with torch.enable_grad():
            actual = tensors(graph, batch, [goal.tensor for goal in goals], biases())
            errors = [
                (goal.centred(ours - theirs) / goal.unit(theirs)).square().mean()
                for goal, ours, theirs in zip(goals, actual, expected, strict=True)
            ]
            torch.stack(errors).sum().backward()
        optimizer.step()
        optimizer.zero_grad()
    for layer, (name, bias) in zip(layers, biases().items(), strict=True):
        graph.add_constant(name, bias.numpy(force=True))
        round_bias(graph, layer)
    return graph

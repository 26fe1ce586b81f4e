"""Quantisation-aware tuning: the int8 graph learns to answer as the float graph does.

Only biases are tuned: what can be undone of rounding and clipping is mostly a shift of each channel.
On MS-Net, tuning the weights as well is slower, no closer to float, and can diverge.
"""

import math
from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn import functional

from leafmobile.compiler.ir.execute import Batch, logits
from leafmobile.compiler.ir.graph import WEIGHTED, Graph
from leafmobile.compiler.quantize.weights import round_bias
from leafmobile.util.progress import track

# In levels of the layer's output per step, which suits every layer whatever its scale.
RATE = 0.015


def tune(float_graph: Graph, int8_graph: Graph, draw_batch: Callable[[], Batch], steps: int) -> Graph:
    """A copy of `int8_graph` with tuned biases."""
    graph = int8_graph.copy()
    layers = [node for node in graph.nodes if node.op in WEIGHTED and node.int8]
    shifts = [torch.zeros(graph.shape(layer.inputs[2]), requires_grad=True) for layer in layers]

    def biases() -> dict[str, Tensor]:
        return {
            layer.inputs[2]: torch.from_numpy(graph.constants[layer.inputs[2]])
            + shift * float(graph.grids[layer.name].scale)
            for layer, shift in zip(layers, shifts, strict=True)
        }

    optimizer = torch.optim.Adam(shifts, eps=1e-12, fused=True)
    for step in track(range(steps), "Tuning int8"):
        optimizer.param_groups[0]["lr"] = RATE * (1 + math.cos(math.pi * step / steps)) / 2
        batch = draw_batch()
        with torch.no_grad():
            taught = _centred_logits(float_graph, batch)
        with torch.enable_grad():
            # On logits, not probabilities: training photos are answered too surely to teach much.
            learnt = _centred_logits(graph, batch, biases())
            torch.stack(list(map(functional.mse_loss, learnt, taught))).sum().backward()
        optimizer.step()
        optimizer.zero_grad()
    for layer, (name, bias) in zip(layers, biases().items(), strict=True):
        graph.add_constant(name, bias.numpy(force=True))
        round_bias(graph, layer)
    return graph


def _centred_logits(
    graph: Graph, batch: Batch, constants: Mapping[str, Tensor] | None = None
) -> list[Tensor]:
    return [values - values.mean(-1, keepdim=True) for values in logits(graph, batch, constants)]

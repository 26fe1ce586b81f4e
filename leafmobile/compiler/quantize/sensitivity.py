"""How much noise in each tensor moves the outputs, to first order, from one backward pass per batch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from leafmobile.compiler.ir.execute import Batch, fake_quantize, inputs_of, walk
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.objective import objectives


def channel_sensitivity(graph: Graph, batches: Sequence[Batch]) -> dict[str, np.ndarray]:
    """For each channel, the variance of an output that white noise of variance 1 there would cause."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
    for name, _, gradient in _gradients(graph, batches):
        totals[name] = totals[name] + gradient.square().movedim(1, -1).flatten(0, -2).sum(0).numpy()
    return dict(totals)


def rounding_noise(graph: Graph, batches: Sequence[Batch]) -> dict[str, float]:
    """For each quantised tensor, the variance of an output that its rounding and clipping cause."""
    totals: dict[str, float] = defaultdict(float)
    for name, values, gradient in _gradients(graph.in_float(), batches):
        if name in graph.qparams:
            # Summed before squaring: over a flat background the errors all agree, and add up.
            by_sample = ((fake_quantize(values, graph.qparams[name]) - values) * gradient).flatten(1).sum(1)
            totals[name] += by_sample.square().sum().item()
    return totals


def _gradients(graph: Graph, batches: Sequence[Batch]) -> Iterator[tuple[str, Tensor, Tensor]]:
    """Each tensor, and the gradient of a random mix of the outputs (Hutchinson's estimator)."""
    random = torch.Generator().manual_seed(0)
    samples, goals = sum(len(inputs_of(batch)[0]) for batch in batches), objectives(graph)
    for batch in batches:
        with torch.enable_grad():
            inputs = tuple(part.detach().requires_grad_() for part in inputs_of(batch))
            values = {node.name: output for node, _, output in walk(graph, inputs)}
            outputs = [values[goal.tensor] for goal in goals]
            blends = [
                goal.centred(torch.randn(each.shape, generator=random))
                / (goal.unit(each) * (samples * each[0].numel()) ** 0.5)
                for goal, each in zip(goals, outputs, strict=True)
            ]
            gradients = torch.autograd.grad(outputs, list(values.values()), blends, materialize_grads=True)
        for (name, value), gradient in zip(values.items(), gradients, strict=True):
            yield name, value.detach(), gradient

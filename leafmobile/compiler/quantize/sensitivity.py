"""How much noise in each tensor moves the logits, to first order, from one backward pass per batch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from leafmobile.compiler.ir.execute import Batch, inputs_of, snap, walk
from leafmobile.compiler.ir.graph import Graph


def channel_sensitivity(graph: Graph, batches: Sequence[Batch]) -> dict[str, np.ndarray]:
    """For each channel, the variance of a logit that white noise of variance 1 there would cause."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
    for name, _, gradient in _gradients(graph, batches):
        totals[name] = totals[name] + gradient.square().movedim(1, -1).flatten(0, -2).sum(0).numpy()
    return dict(totals)


def rounding_noise(graph: Graph, batches: Sequence[Batch]) -> dict[str, float]:
    """For each tensor with a grid, the variance of a logit that its rounding and clipping cause."""
    totals: dict[str, float] = defaultdict(float)
    for name, values, gradient in _gradients(graph.in_float(), batches):
        if name in graph.grids:
            # Summed before squaring: over a flat background the errors all agree, and add up.
            by_photo = ((snap(values, graph.grids[name]) - values) * gradient).flatten(1).sum(1)
            totals[name] += by_photo.square().sum().item()
    return totals


def _gradients(graph: Graph, batches: Sequence[Batch]) -> Iterator[tuple[str, Tensor, Tensor]]:
    """Each tensor's values, and the gradient of a random blend of the logits, whose squares sum to a mean."""
    random = torch.Generator().manual_seed(0)
    photos, heads = sum(len(inputs_of(batch)[0]) for batch in batches), graph.logits
    for batch in batches:
        with torch.enable_grad():
            inputs = tuple(part.detach().requires_grad_() for part in inputs_of(batch))
            values = {node.name: output for node, _, output in walk(graph, inputs)}
            logits = [values[name] for name in heads]
            blends = [
                torch.randn(each.shape, generator=random) / (photos * each[0].numel()) ** 0.5
                for each in logits
            ]
            # Moving all logits alike changes no probability.
            blends = [blend - blend.mean(-1, keepdim=True) for blend in blends]
            gradients = torch.autograd.grad(logits, list(values.values()), blends, materialize_grads=True)
        for (name, value), gradient in zip(values.items(), gradients, strict=True):
            yield name, value.detach(), gradient

"""The tensors whose error quantisation minimises."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from leafmobile.compiler.ir.execute import Batch, run
from leafmobile.compiler.ir.graph import Graph


class Objective(NamedTuple):
    tensor: str
    is_logits: bool
    auxiliary: bool

    def centred(self, values: Tensor) -> Tensor:
        """Moving all logits alike changes no probability."""
        return values - values.mean(-1, keepdim=True) if self.is_logits else values

    def unit(self, values: Tensor) -> float:
        """What an error is measured in: logits have a unit of their own, and other values their size."""
        return 1.0 if self.is_logits else max(values.detach().square().mean().sqrt().item(), 1e-12)


def objectives(graph: Graph) -> list[Objective]:
    """Each output, or the logits behind it: probabilities near 0 and 1 hide an error."""
    found = []
    for spec in graph.signature.outputs:
        writer = graph.producer(spec.name)
        logits = writer.inputs[0] if writer and writer.op == "softmax" else None
        found.append(Objective(logits or spec.name, logits is not None, spec.auxiliary))
    return found


def exposure(graph: Graph, batches: Sequence[Batch]) -> float:
    """The share of probability that moves for each unit of noise in the logits, to first order.

    It is small for a model that is seldom in doubt. Where an output is no softmax, all noise counts in full.
    """
    if not all(goal.is_logits for goal in objectives(graph) if not goal.auxiliary):
        return 1.0
    outputs = zip(graph.signature.outputs, *(run(graph, batch) for batch in batches), strict=True)
    return max(_moved(torch.cat(parts)) for spec, *parts in outputs if not spec.auxiliary)


def _moved(probabilities: Tensor) -> float:
    # A probability changes by p (e - the mean of e under p), which is normal if the errors e are.
    spreads = (1 - 2 * probabilities + probabilities.square().sum(-1, keepdim=True)).clamp(min=0).sqrt()
    return (probabilities * spreads).sum(-1).mean().item() / math.sqrt(2 * math.pi)

"""What a graph's tensors hold on real inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from leafmobile.compiler.ir.execute import Batch, inputs_of, walk
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.swish import NEGLIGIBLE, find_swishes


@dataclass(frozen=True)
class ChannelStatistics:
    """Each field has a value for every channel on axis 1."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray

    @property
    def reach(self) -> np.ndarray:
        return np.maximum(self.high, -self.low)


@torch.no_grad()
def values_that_matter(graph: Graph, batch: Batch) -> Iterator[tuple[str, Tensor]]:
    """Every tensor of a batch. A value that a swish discards counts as zero: clipping it does no harm."""
    swishes = {swish.product.name: swish for swish in find_swishes(graph)}
    sources = {swish.source for swish in swishes.values()}
    yield from zip(graph.inputs, inputs_of(batch), strict=True)
    for node, inputs, output in walk(graph, batch):
        if swish := swishes.get(node.name):
            yield swish.source, inputs[0] * (inputs[1] > NEGLIGIBLE)
        if node.name not in sources:
            yield node.name, output


def channel_statistics(graph: Graph, batches: Sequence[Batch]) -> dict[str, ChannelStatistics]:
    seen: dict[str, list[Tensor]] = {}
    for batch in batches:
        for name, values in values_that_matter(graph, batch):
            by_channel = values.movedim(1, -1).flatten(0, -2)
            summary = torch.stack([by_channel.amin(0), by_channel.amax(0), by_channel.mean(0)])
            seen.setdefault(name, []).append(summary)
    statistics = {}
    for name, summaries in seen.items():
        lows, highs, means = torch.stack(summaries, 1).numpy()
        statistics[name] = ChannelStatistics(lows.min(0), highs.max(0), means.mean(0))
    return statistics

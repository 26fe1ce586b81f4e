"""Quantising without training."""

from collections.abc import Sequence

from leafmobile.compiler.ir.execute import Batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.equalize import equalize
from leafmobile.compiler.quantize.placement import mark_int8
from leafmobile.compiler.quantize.ranges import choose_activation_qparams
from leafmobile.compiler.quantize.statistics import channel_statistics
from leafmobile.compiler.quantize.swish import expand_hardswish
from leafmobile.compiler.quantize.weights import round_constants


def calibrate(float_graph: Graph, batches: Sequence[Batch], within_budget: bool = True) -> Graph:
    """An int8 graph fitted to these batches. `within_budget` bounds the time that equalisation adds."""
    graph = float_graph.copy()
    expand_hardswish(graph)
    equalize(graph, batches, within_budget)
    statistics = channel_statistics(graph, batches)
    mark_int8(graph)
    graph.qparams = choose_activation_qparams(graph, batches, statistics)
    round_constants(graph, statistics)
    return graph

"""Post-training quantisation, from a float graph and some photos to an int8 graph."""

from collections.abc import Iterable
from itertools import islice

from leafmobile.compiler.ir.dtype import FLOAT32
from leafmobile.compiler.ir.execute import Batch
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.budget import DEFAULT_FLOAT_BUDGET
from leafmobile.compiler.quantize.equalize import equalize, scale_groups
from leafmobile.compiler.quantize.fallback import choose_fallback
from leafmobile.compiler.quantize.objective import exposure
from leafmobile.compiler.quantize.observe import observe
from leafmobile.compiler.quantize.placement import mark_int8, rounded_tensors
from leafmobile.compiler.quantize.ranges import activation_qparams
from leafmobile.compiler.quantize.reconstruct import reconstruct
from leafmobile.util.memory import reuse_freed_memory

MOST_BATCHES = 16
"""The calibration may be endless."""


def quantize(
    float_graph: Graph, calibration: Iterable[Batch], float_budget: float = DEFAULT_FLOAT_BUDGET
) -> Graph:
    """An int8 graph that is fitted to the first of these batches.

    Layers that int8 harms stay float, for at most `float_budget` more instructions and bytes, as a share.
    """
    reuse_freed_memory()
    graph, batches = float_graph.copy(), list(islice(calibration, MOST_BATCHES))
    mark_int8(graph)
    if tensors := rounded_tensors(graph):
        histograms = observe(graph, batches, tensors)
        fallback = choose_fallback(
            graph, scale_groups(graph, tensors), histograms, exposure(float_graph, batches), float_budget
        )
        for node in fallback.float_nodes:
            node.dtype = FLOAT32
        rounded = {name: histograms[name] for name in rounded_tensors(graph)}
        graph.qparams = activation_qparams(graph, equalize(graph, fallback.equalised, rounded))
    reconstruct(graph, batches)
    return graph

"""Widening float layers to the shape that XNNPACK is quick at."""

from dataclasses import replace

import numpy as np

from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.ir.qparams import QuantParams

KERNEL_WIDTH = 8
"""With outputs left over, XNNPACK takes a kernel that needs about three times the instructions on Arm."""


def with_whole_kernels(int8_graph: Graph) -> Graph:
    """A copy in which a float linear layer has idle outputs added, and then cut off again."""
    graph = int8_graph.copy()
    for node in int8_graph.nodes:
        if node.op == "linear" and not node.quantized and (idle := -node.shape[-1] % KERNEL_WIDTH):
            index = graph.nodes.index(node)
            graph.nodes[index : index + 1] = _widened(graph, node, idle)
    return graph


def _widened(graph: Graph, layer: Node, idle: int) -> list[Node]:
    _, weight, bias = layer.inputs
    graph.add_constant(weight, np.pad(graph.constants[weight], ((0, idle), (0, 0))))
    graph.add_constant(bias, np.pad(graph.constants[bias], (0, idle)))
    graph.qparams[weight] = QuantParams(np.pad(graph.qparams[weight].scale, (0, idle), "edge"))
    wide = replace(layer, name=f"{layer.name}_wide", shape=(*layer.shape[:-1], layer.shape[-1] + idle))
    return [
        wide,
        Node(layer.name, "slice", [wide.name], layer.layer, layer.shape, axes=(len(layer.shape) - 1,)),
    ]

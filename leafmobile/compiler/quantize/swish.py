"""Activations of the form `x * sigmoid(x)`: swish, which PyTorch calls SiLU, and hard-swish."""

from dataclasses import dataclass

import numpy as np

from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.passes.simplify import make_depthwise, simplify

NEGLIGIBLE = 1 / 512
"""A sigmoid below this rounds to zero in int8."""


@dataclass(frozen=True)
class Swish:
    source: str
    first: Node
    """The node that starts the sigmoid from `source`."""
    product: Node


def expand_hardswish(graph: Graph) -> None:
    """Write hard-swish as `x * relu6(x + 3) / 6`, and move the sixth into the weights downstream.

    XNNPACK in LiteRT 2.3 takes no int8 HARD_SWISH: each one would cut the delegated graph in two.
    """
    for node in [node for node in graph.nodes if node.op == "hardswish"]:
        source, ones = node.inputs[0], np.ones((1,) * len(node.shape))
        three = graph.add_constant(f"{node.name}_sigmoid.1", 3 * ones)
        sigmoid = Node(
            f"{node.name}_sigmoid", "add", [source, three], node.layer, node.shape, activation="relu6"
        )
        product = Node(f"{node.name}_product", "mul", [source, sigmoid.name], node.layer, node.shape)
        node.op, node.inputs = "mul", [product.name, graph.add_constant(f"{node.name}.1", ones / 6)]
        position = graph.nodes.index(node)
        graph.nodes[position:position] = [sigmoid, product]
    simplify(graph)


def find_swishes(graph: Graph) -> list[Swish]:
    """Those whose source has no other reader."""
    swishes = []
    for product in graph.nodes:
        if product.op != "mul" or not graph.producer(source := product.inputs[0]):
            continue
        last = graph.producer(product.inputs[1])
        if last is None or not (last.op == "sigmoid" or last.activation == "relu6"):
            continue
        first = last if source in last.inputs else graph.producer(last.inputs[0])
        if (
            first
            and _is_elementwise(graph, first)
            and graph.consumers(source) == [first, product]
            and source not in graph.outputs
        ):
            swishes.append(Swish(source, first, product))
    return swishes


def _is_elementwise(graph: Graph, node: Node) -> bool:
    """A sigmoid that mixes channels or positions is attention, for which these rewrites do not hold."""
    if node.op == "conv":
        return graph.shape(node.inputs[1])[1:] == (1, 1, 1) and node.groups == node.shape[1]
    return node.op == "sigmoid" or (
        node.op == "add"
        and graph.shape(node.inputs[1]) == (1,) * len(node.shape)
        and node.inputs[1] in graph.constants
    )


def make_scalable(graph: Graph, swish: Swish) -> None:
    """Start the sigmoid with a depthwise 1x1 convolution, which can undo a scaling of the source."""
    first = swish.first
    ones = np.ones(first.shape[1])
    if first.op == "add":
        make_depthwise(graph, first, ones, ones * graph.constants[first.inputs[1]].ravel())
    elif first.op == "sigmoid":
        adapter = Node(f"{first.name}_input", "conv", [swish.source], first.layer, first.shape)
        make_depthwise(graph, adapter, ones, 0 * ones)
        graph.nodes.insert(graph.nodes.index(first), adapter)
        first.inputs = [adapter.name]

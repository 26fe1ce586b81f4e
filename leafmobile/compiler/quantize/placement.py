"""Which nodes compute in int8, and which of their tensors must share a grid."""

from collections.abc import Collection
from math import prod

from leafmobile.compiler.ir.graph import FLOAT_LAYERS, INPUT, WEIGHTED, Graph, Node, Op

# These only move or pick values, and the runtimes want their inputs and output on one grid.
MOVERS: set[Op] = {"concat", "max_pool", "relu", "relu6", "reshape", "slice", "transpose"}


def mark_int8(graph: Graph, float_nodes: Collection[str] = ()) -> None:
    in_int8 = {INPUT}
    for node in graph.nodes:
        allowed = node.layer not in FLOAT_LAYERS and node.name not in (*float_nodes, *graph.outputs)
        node.int8 = allowed and _suits_int8(graph, node, in_int8)
        if node.int8:
            in_int8.add(node.name)


def spare(int8_graph: Graph, tensors: Collection[str]) -> Graph:
    """A copy that leaves these tensors unrounded: the nodes that write or read them compute in float."""
    graph = int8_graph.copy()
    # With all that share their grids: ONNX Runtime carries a grid through a mover, and rounds what follows.
    spared = set().union(*(sharers for sharers in grid_sharers(graph) if sharers & set(tensors)))
    touching = {node.name for node in graph.nodes if {node.name, *node.inputs} & spared}
    mark_int8(graph, touching | {node.name for node in graph.nodes if not node.int8})
    rounded = {tensor for node in graph.nodes if node.int8 for tensor in (node.name, *node.inputs)}
    rounded |= {node.inputs[1] for node in graph.nodes if node.op in WEIGHTED}
    graph.grids = {tensor: grid for tensor, grid in graph.grids.items() if tensor in rounded}
    return graph


def _suits_int8(graph: Graph, node: Node, in_int8: set[str]) -> bool:
    if node.op in WEIGHTED:
        return True
    # A cheap node follows its largest inputs: it is not worth a conversion.
    sizes = {tensor: prod(graph.shape(tensor)) for tensor in graph.variable_inputs(node)}
    if any(size == max(sizes.values()) and tensor not in in_int8 for tensor, size in sizes.items()):
        return False
    match node.op:
        case "add" | "sigmoid":
            return True
        case "mul":
            return node.inputs[0] != node.inputs[1]  # a square needs twice the bits
        case "mean":
            return node.axes == (2, 3) and len(node.shape) == 4
        case "concat" if len(node.shape) == 2:
            return False  # vectors are too short to be worth squeezing onto one grid
    return node.op in MOVERS and len(sizes) == len(node.inputs)


def grid_sharers(graph: Graph) -> list[set[str]]:
    """Every variable tensor that int8 nodes touch, in sets that need one grid each."""
    sets: dict[str, set[str]] = {}
    for node in graph.nodes:
        if node.int8:
            tensors = [node.name, *graph.variable_inputs(node)]
            for tensor in tensors:
                sets.setdefault(tensor, {tensor})
            if node.op in MOVERS:
                merged = set().union(*(sets[tensor] for tensor in tensors))
                sets |= dict.fromkeys(merged, merged)
    return list({id(members): members for members in sets.values()}.values())

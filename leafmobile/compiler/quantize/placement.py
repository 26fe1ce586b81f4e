"""Which nodes compute in int8, and which of their tensors must share their quantisation parameters."""

from collections.abc import Collection
from math import prod

from leafmobile.compiler.ir.dtype import FLOAT32, INT8
from leafmobile.compiler.ir.graph import WEIGHTED, Graph, Node, Op

# These only move or pick values, and the runtimes want their inputs and output on one scale.
DATA_MOVEMENT: set[Op] = {"concat", "max_pool", "relu", "relu6", "reshape", "slice", "transpose"}


def mark_int8(graph: Graph, float_nodes: Collection[str] = ()) -> None:
    in_int8 = set(graph.images)
    for node in graph.nodes:
        allowed = node.layer not in graph.keep_float and node.name not in (*float_nodes, *graph.outputs)
        node.dtype = INT8 if allowed and _suits_int8(graph, node, in_int8) else FLOAT32
        if node.quantized:
            in_int8.add(node.name)


def fall_back_to_float(int8_graph: Graph, tensors: Collection[str]) -> Graph:
    """A copy that leaves these tensors unrounded: the nodes that write or read them compute in float."""
    graph = int8_graph.copy()
    # With all that share their scale: ONNX Runtime carries it through a reshape, and rounds what follows.
    unrounded = set().union(*(group for group in shared_qparams_groups(graph) if group & set(tensors)))
    touching = {node.name for node in graph.nodes if {node.name, *node.inputs} & unrounded}
    mark_int8(graph, touching | {node.name for node in graph.nodes if not node.quantized})
    rounded = {tensor for node in graph.nodes if node.quantized for tensor in (node.name, *node.inputs)}
    rounded |= {node.inputs[1] for node in graph.nodes if node.op in WEIGHTED}
    graph.qparams = {tensor: qparams for tensor, qparams in graph.qparams.items() if tensor in rounded}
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
            return False  # vectors are too short to be worth squeezing onto one scale
    return node.op in DATA_MOVEMENT and len(sizes) == len(node.inputs)


def shared_qparams_groups(graph: Graph) -> list[set[str]]:
    """Every variable tensor that int8 nodes touch, in sets that need one scale and zero point each."""
    sets: dict[str, set[str]] = {}
    for node in graph.nodes:
        if node.quantized:
            tensors = [node.name, *graph.variable_inputs(node)]
            for tensor in tensors:
                sets.setdefault(tensor, {tensor})
            if node.op in DATA_MOVEMENT:
                merged = set().union(*(sets[tensor] for tensor in tensors))
                sets |= dict.fromkeys(merged, merged)
    return list({id(members): members for members in sets.values()}.values())

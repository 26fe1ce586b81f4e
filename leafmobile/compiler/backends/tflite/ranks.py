"""Rewriting a graph to the ranks that the GPU delegate takes: at most 4, and at least 3 for a slice."""

from dataclasses import replace

from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.signature import Shape


def within_gpu_ranks(original: Graph) -> Graph:
    """A copy that computes the same. Five axes stay where none of them can be left out."""
    graph = original.copy()
    graph.nodes = _without_fifth_axes(graph) or graph.nodes
    for node in list(graph.nodes):
        if node.op == "slice" and len(node.shape) < 3:
            index = graph.nodes.index(node)
            graph.nodes[index : index + 1] = _slice_in_three_axes(graph, node)
    return graph


def _without_fifth_axes(graph: Graph) -> list[Node] | None:
    """Channel shuffles and attention heads only move data in five axes, and one of those is the batch."""
    left_out: dict[str, int] = {}
    nodes = []
    for node in graph.nodes:
        source_axis = left_out.get(node.inputs[0])
        if len(node.shape) != 5:
            nodes.append(node)
            continue
        if node.op == "reshape" and 1 in node.shape:
            axis, axes = node.shape.index(1), node.axes
        elif node.op in ("transpose", "slice") and source_axis is not None:
            axis = node.axes.index(source_axis) if node.op == "transpose" else source_axis
            axes = tuple(each - (each > source_axis) for each in node.axes if each != source_axis)
        else:
            return None
        if node.name in graph.outputs or (node.op == "slice" and not axes):
            return None
        left_out[node.name] = axis
        nodes.append(replace(node, shape=node.shape[:axis] + node.shape[axis + 1 :], axes=axes))
    return nodes


def _slice_in_three_axes(graph: Graph, node: Node) -> list[Node]:
    [source], ones = node.inputs, (1,) * (3 - len(node.shape))

    def reshape(name: str, tensor: str, shape: Shape) -> Node:
        return Node(name, "reshape", [tensor], node.layer, shape, dtype=node.dtype)

    whole, part = f"{node.name}_whole", f"{node.name}_part"
    if node.quantized:
        graph.qparams |= {whole: graph.qparams[source], part: graph.qparams[node.name]}
    return [
        reshape(whole, source, (*ones, *graph.shape(source))),
        replace(
            node, name=part, inputs=[whole], shape=(*ones, *node.shape), axes=(node.axes[0] + len(ones),)
        ),
        reshape(node.name, part, node.shape),
    ]

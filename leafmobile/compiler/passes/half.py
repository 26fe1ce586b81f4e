"""Rewrites that keep a graph's numbers where fp16 holds them well."""

from dataclasses import replace
from math import ceil, prod

import numpy as np

from leafmobile.compiler.ir.dtype import FLOAT32
from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.passes.rescale import ScaleGroup, find_group

# A power of two, so that it rounds nothing, near the spread of a photo's pixels.
PIXEL_UNIT = 64
LONGEST_SUM = 512
"""Of a linear layer's terms. In a longer sum the total so far outgrows them, and they are rounded away."""


def for_half(original: Graph) -> Graph:
    """A graph that allows fp16, as XNNPACK is given it. Any other stays as it is."""
    if not original.allows_half:
        return original
    graph = original
    for image in original.images:
        pixels = centred_pixels(graph, image) or image
        if not any(reader.quantized for reader in graph.consumers(pixels)):
            graph = with_small_pixels(graph, pixels)
    graph = replace(graph.copy(), input_means={})
    for layer in [node for node in graph.nodes if node.name in original.input_means]:
        _centre(graph, layer, original.input_means[layer.name])
    return graph


def centred_pixels(graph: Graph, image: str) -> str | None:
    reader = graph.only_consumer(image)
    return reader.name if reader and reader.op == "add" else None


def with_small_pixels(original: Graph, pixels: str) -> Graph:
    """Take the pixels' normalisation back out of the first weights, many of which it makes subnormal."""
    graph, name = original.copy(), f"{pixels}_small"
    readers = graph.consumers(pixels)
    for reader in readers:
        reader.inputs = [name if each == pixels else each for each in reader.inputs]
    factor = graph.add_constant(f"{name}.1", np.full((1, 1, 1, 1), 1 / PIXEL_UNIT))
    layer = (graph.producer(pixels) or readers[0]).layer
    graph.nodes.insert(
        graph.nodes.index(readers[0]), Node(name, "mul", [pixels, factor], layer, graph.shape(pixels))
    )
    if not (group := find_group(graph, name, scaled_by_caller=True)):
        return original
    group.rescale(graph, np.full(3, 1 / PIXEL_UNIT))
    if (centring := graph.producer(pixels)) and any(reader.quantized for reader in readers):
        centring.dtype = FLOAT32  # fp16 holds pixels well enough, and they are rounded after the factor
        graph.qparams[name] = graph.qparams.pop(pixels)
    _rescale_qparams(graph, group, 1 / PIXEL_UNIT)
    return graph


def _rescale_qparams(graph: Graph, group: ScaleGroup, factor: float) -> None:
    """Follow a rescaled group, so that all its values and weights keep their levels."""
    scaled = [*group.tensors, *(writer.inputs[1] for writer in group.writers)]
    undoing = [reader.inputs[1] for reader in group.readers]
    for names, change in [(scaled, factor), (undoing, 1 / factor)]:
        for name in graph.qparams.keys() & names:
            graph.qparams[name] = replace(
                graph.qparams[name], scale=graph.qparams[name].scale * np.float32(change)
            )


def layers_to_centre(graph: Graph) -> list[Node]:
    """The float layers on a single vector, for which a few more sums cost next to nothing."""
    return [
        node
        for node in graph.nodes
        if node.op == "linear" and not node.quantized and prod(node.shape[:-1]) == 1
    ]


def _centre(graph: Graph, layer: Node, mean: np.ndarray) -> None:
    """`W (x - mean) + (W mean + b)`. Each term of a sum is rounded by a share of the total so far."""
    (source, weight, bias), name = layer.inputs, layer.name
    mean, shape = mean.astype(np.float16).astype(np.float32), graph.shape(source)
    usual = graph.constants[weight] @ mean + graph.constants[bias]
    less = graph.add_constant(f"{name}_centred.1", -mean.reshape(shape))
    plus = graph.add_constant(f"{name}_usual", usual.reshape(layer.shape))
    centred = Node(f"{name}_centred", "add", [source, less], layer.layer, shape)
    sums = _in_blocks(graph, layer, centred)
    index = graph.nodes.index(layer)
    graph.nodes[index : index + 1] = [
        centred,
        *sums,
        Node(name, "add", [sums[-1].name, plus], layer.layer, layer.shape, activation=layer.activation),
    ]


def _in_blocks(graph: Graph, layer: Node, source: Node) -> list[Node]:
    """Blocked summation of the layer's weights times `source`. The last node has the result."""
    weight, qparams = graph.constants.pop(layer.inputs[1]), graph.qparams.pop(layer.inputs[1], None)
    no_bias, nodes = np.zeros_like(graph.constants.pop(layer.inputs[2])), list[Node]()
    for columns in np.array_split(np.arange(weight.shape[1]), ceil(weight.shape[1] / LONGEST_SUM)):
        name, read, so_far = f"{layer.name}_from_{columns[0]}", source.name, nodes[-1:]
        if len(columns) < weight.shape[1]:
            read, shape = f"{name}_read", (*source.shape[:-1], len(columns))
            axes, start = (len(shape) - 1,), int(columns[0])
            nodes.append(Node(read, "slice", [source.name], layer.layer, shape, axes=axes, start=start))
        block, bias = (
            graph.add_constant(f"{name}.1", weight[:, columns]),
            graph.add_constant(f"{name}.2", no_bias),
        )
        graph.qparams |= {block: qparams} if qparams else {}
        nodes.append(Node(name, "linear", [read, block, bias], layer.layer, layer.shape))
        nodes += [Node(f"{name}_sum", "add", [each.name, name], layer.layer, layer.shape) for each in so_far]
    return nodes

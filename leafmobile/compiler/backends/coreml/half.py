"""What may be fp16. The Neural Engine takes nothing wider, so the bulk of an int8 file is fp16 too.

Apple does not say whether it keeps fp16's subnormal numbers, so no answer may depend on them.
"""

from dataclasses import replace

import numpy as np

from leafmobile.compiler.ir.graph import FLOAT_LAYERS, INPUT, WEIGHTED, Graph, Node
from leafmobile.compiler.ir.qparams import HIGHEST, LOWEST, Grid
from leafmobile.compiler.passes.rescale import ScaleGroup, find_group

SMALLEST_NORMAL = float(np.finfo(np.float16).smallest_normal)
LARGEST = float(np.finfo(np.float16).max)
# A power of two, so that it rounds nothing, near the spread of a photo's pixels.
PIXEL_UNIT = 64
# How far from zero an int8 input is taken to lie, in levels.
TYPICAL_LEVEL = 64


def nodes_in_half(graph: Graph) -> set[str]:
    # A layer with a root is a normalisation: its squares overflow from 256 on, and its epsilon is subnormal.
    wide_layers = FLOAT_LAYERS | {node.layer for node in graph.nodes if node.op == "sqrt"}
    return {
        node.name
        for node in graph.nodes
        if node.layer not in wide_layers and node.name not in graph.outputs and _fits(graph, node)
    }


def with_small_pixels(original: Graph) -> Graph:
    """Take the pixels' normalisation back out of the first weights, many of which it makes subnormal."""
    graph = original.copy()
    centred = graph.consumers(INPUT)[0]
    if centred.op == "add" and (group := find_group(graph, centred.name, scaled_by_caller=True)):
        group.rescale(graph, np.full(3, 1 / PIXEL_UNIT))
        factor = graph.add_constant("small_pixels.1", np.full((1, 1, 1, 1), 1 / PIXEL_UNIT))
        small = Node("small_pixels", "mul", [centred.name, factor], centred.layer, centred.shape)
        for reader in graph.consumers(centred.name):
            reader.inputs = [small.name if name == centred.name else name for name in reader.inputs]
        graph.nodes.insert(graph.nodes.index(centred) + 1, small)
        _rescale_grids(graph, group, 1 / PIXEL_UNIT)
        centred.int8 = False  # pixels are exact in fp16
        if centred.name in graph.grids:
            graph.grids[small.name] = graph.grids.pop(centred.name)
    return graph


def weight_grid_in_half(grid: Grid) -> Grid:
    """The nearest grid whose scales are normal numbers. A dead channel's own scale would round to zero."""
    return Grid(np.maximum(grid.scale, SMALLEST_NORMAL).astype(np.float16))


def _rescale_grids(graph: Graph, group: ScaleGroup, factor: float) -> None:
    """Follow a rescaled group, so that all its values and weights keep their levels."""
    scaled = [*group.tensors, *(writer.inputs[1] for writer in group.writers)]
    undoing = [reader.inputs[1] for reader in group.readers]
    for names, change in [(scaled, factor), (undoing, 1 / factor)]:
        for name in graph.grids.keys() & names:
            graph.grids[name] = replace(graph.grids[name], scale=graph.grids[name].scale * np.float32(change))


def _fits(graph: Graph, node: Node) -> bool:
    if node.int8 and node.op in WEIGHTED and _levels_lost_to_coarser_weights(graph, node) > 1 / 2:
        return False
    spared = not node.int8 and node.op in WEIGHTED and node.inputs[1] in graph.grids
    if spared and graph.grids[node.inputs[1]].scale.min() < SMALLEST_NORMAL:
        return False  # it is in float for its accuracy, which coarser weights would undo
    constants = [graph.constants[name] for name in node.inputs if name in graph.constants]
    activations = [node.name, *graph.variable_inputs(node)]
    scales = [float(graph.grids[name].scale) for name in activations if name in graph.grids]
    return all(np.abs(values).max() <= LARGEST for values in constants) and all(
        SMALLEST_NORMAL <= scale <= LARGEST / (HIGHEST - LOWEST) for scale in scales
    )


def _levels_lost_to_coarser_weights(graph: Graph, layer: Node) -> float:
    """About how many levels an output moves when the smallest weights go onto `weight_grid_in_half`."""
    source, name, _ = layer.inputs
    weight, grid = graph.constants[name], graph.grids[name]
    errors = (weight_grid_in_half(grid).snap(weight) - weight).reshape(len(weight), -1)
    largest = np.linalg.norm(errors[grid.scale < SMALLEST_NORMAL], axis=1).max(initial=0)
    return float(largest * TYPICAL_LEVEL * graph.grids[source].scale / graph.grids[layer.name].scale)

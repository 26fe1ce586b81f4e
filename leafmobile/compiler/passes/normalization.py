"""Making an image's normalisation cheap. Broadcasting three channels costs more than a small network."""

import numpy as np

from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.passes.rescale import find_group


def fold_normalization(graph: Graph, image: str) -> None:
    """Move the gain into the first weights, and if there is no padding, the offset into the bias."""
    steps = _steps(graph, image)
    gain, offset = np.ones(3), np.zeros(3)  # the steps so far give (image + offset) * gain
    for step in steps:
        constant = graph.constants[step.inputs[1]].ravel()
        gain, offset = (gain * constant, offset) if step.op == "mul" else (gain, offset + constant / gain)
    if not steps or not (group := find_group(graph, steps[-1].name, scaled_by_caller=True)):
        return
    group.rescale(graph, 1 / gain)
    *earlier, last = steps
    for step in earlier:
        graph.bypass(step)
    readers = graph.consumers(last.name)
    if not offset.any():
        graph.bypass(last)
    elif all(
        reader.op == "conv" and reader.groups == 1 and not any(reader.window.padding) for reader in readers
    ):
        for reader in readers:
            weight, bias = (graph.constants[name] for name in reader.inputs[1:])
            graph.add_constant(reader.inputs[2], bias + weight.sum((2, 3)) @ offset)
        graph.bypass(last)
    else:
        # The padding stands for the mean colour, so the offset has to stay.
        last.op = "add"
        graph.add_constant(last.inputs[1], _for_whole_rows(offset, graph.shape(image)[3]))


def _steps(graph: Graph, image: str) -> list[Node]:
    """The sums and products with a constant for each colour, which the image first passes."""
    steps: list[Node] = []
    while node := graph.only_consumer(steps[-1].name if steps else image):
        constant = graph.constants.get(node.inputs[-1])
        if node.op not in ("add", "mul") or node.activation or constant is None:
            break
        if constant.shape[2:] != (1, 1) or (node.op == "mul" and constant.min() <= 0):
            break
        steps.append(node)
    return steps


def _for_whole_rows(offset: np.ndarray, width: int) -> np.ndarray:
    """Repeated along a row, an offset is added in one long run of memory, and not three values at a time."""
    if not np.ptp(offset):
        return offset[:1].reshape(1, 1, 1, 1)
    return np.tile(offset.reshape(1, 3, 1, 1), width)

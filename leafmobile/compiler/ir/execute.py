"""What each operation means, in PyTorch. Run this way, an int8 graph is the reference for every file."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from leafmobile.compiler.ir.graph import INPUT, Graph, Node, Op
from leafmobile.compiler.ir.qparams import HIGHEST, LOWEST, Grid
from leafmobile.imaging.pixels import Pixels
from leafmobile.scoring.answers import Answers

Batch = Tensor | tuple[Tensor, ...]
"""Images, or for a detector images and their boxes."""


def inputs_of(batch: Batch) -> tuple[Tensor, ...]:
    return batch if isinstance(batch, tuple) else (batch,)


def _conv(node: Node, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    top, bottom, left, right = node.window.padding
    if (top, left) != (bottom, right):
        x, top, left = functional.pad(x, (left, right, top, bottom)), 0, 0
    return functional.conv2d(
        x, weight, bias, node.window.stride, (top, left), node.window.dilation, node.groups
    )


def _max_pool(node: Node, x: Tensor) -> Tensor:
    top, bottom, left, right = node.window.padding
    padded = functional.pad(x, (left, right, top, bottom), value=-torch.inf)
    return functional.max_pool2d(padded, node.window.kernel, node.window.stride)


def _concat(node: Node, *parts: Tensor) -> Tensor:
    if node.axes[0] > 0:
        # A constant part, such as a transformer's class token, serves every photo of a batch.
        batch = max(len(part) for part in parts)
        parts = tuple(part if len(part) == batch else part.expand(batch, *part.shape[1:]) for part in parts)
    return torch.cat(parts, node.axes[0])


_OPERATIONS: dict[Op, Callable[..., Tensor]] = {
    "conv": _conv,
    "linear": lambda _, x, weight, bias: functional.linear(x, weight, bias),
    "add": lambda _, a, b: a + b,
    "mul": lambda _, a, b: a * b,
    "div": lambda _, a, b: a / b,
    "matmul": lambda _, a, b: a @ b,
    "relu": lambda _, x: x.relu(),
    "relu6": lambda _, x: functional.relu6(x),
    "hardswish": lambda _, x: functional.hardswish(x),
    "sigmoid": lambda _, x: x.sigmoid(),
    "gelu": lambda _, x: functional.gelu(x),
    "sqrt": lambda _, x: x.sqrt(),
    "mean": lambda node, x: x.mean(node.axes, keepdim=True),
    "max": lambda node, x: x.amax(node.axes, keepdim=True),
    "softmax": lambda _, x: x.softmax(-1),
    "max_pool": _max_pool,
    "concat": _concat,
    "slice": lambda node, x: x.narrow(node.axes[0], node.start, node.shape[node.axes[0]]),
    "reshape": lambda node, x: x.reshape(-1, *node.shape[1:]),
    "transpose": lambda node, x: x.permute(node.axes),
}


def compute(node: Node, inputs: Sequence[Tensor]) -> Tensor:
    """One node in float, with its activation."""
    result = _OPERATIONS[node.op](node, *inputs)
    return _OPERATIONS[node.activation](node, result) if node.activation else result


def snap(values: Tensor, grid: Grid) -> Tensor:
    """Round to a grid. Gradients pass where nothing was clipped."""
    return torch.fake_quantize_per_tensor_affine(values, float(grid.scale), grid.zero_point, LOWEST, HIGHEST)


def walk(
    graph: Graph, batch: Batch, constants: Mapping[str, Tensor] | None = None
) -> Iterator[tuple[Node, list[Tensor], Tensor]]:
    """Run a batch, yielding each node with its inputs and its output. `constants` replace the graph's."""
    values = {name: torch.from_numpy(value) for name, value in graph.constants.items()}
    values |= constants or {}
    values |= zip([INPUT, *graph.float_inputs], inputs_of(batch), strict=True)
    on_grid = {*graph.constants, *(node.name for node in graph.nodes if node.int8)}
    last_reader = {tensor: node for node in graph.nodes for tensor in node.inputs}
    for node in graph.nodes:
        inputs = [
            snap(values[tensor], graph.grids[tensor])
            if node.int8 and tensor not in on_grid
            else values[tensor]
            for tensor in node.inputs
        ]
        output = compute(node, inputs)
        values[node.name] = snap(output, graph.grids[node.name]) if node.int8 else output
        yield node, inputs, values[node.name]
        for tensor in set(node.inputs):
            if last_reader[tensor] is node:
                del values[tensor]


def logits(graph: Graph, batch: Batch, constants: Mapping[str, Tensor] | None = None) -> list[Tensor]:
    return _tensors(graph.logits, walk(graph, batch, constants))


@torch.no_grad()
def run(graph: Graph, batch: Batch) -> tuple[Tensor, ...]:
    """The contract's outputs for a batch."""
    return tuple(_tensors(graph.outputs, walk(graph, batch)))


def run_as_file(graph: Graph, pixels: Pixels, *others: np.ndarray) -> tuple[np.ndarray, ...]:
    """With the inputs and outputs of an exported file's runner."""
    images = torch.tensor(pixels).permute(0, 3, 1, 2).float()
    return tuple(output.numpy() for output in run(graph, (images, *map(torch.tensor, others))))


def answer(graph: Graph, batch: Batch) -> Answers:
    probabilities, familiarity, *_ = run(graph, batch)
    return Answers(probabilities.numpy(), familiarity.numpy())


def _tensors(names: Sequence[str], steps: Iterator[tuple[Node, list[Tensor], Tensor]]) -> list[Tensor]:
    found = {node.name: output for node, _, output in steps if node.name in names}
    return [found[name] for name in names]

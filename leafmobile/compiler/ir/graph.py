"""The graph's types. Tensors are named, have fixed shapes for one photo, and are laid out as in PyTorch."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from leafmobile.compiler.ir.qparams import Grid

Shape = tuple[int, ...]
Activation = Literal["relu", "relu6"]

# fmt: off
Op = Literal[
    "conv",       # [x, weight (out, in / groups, kH, kW), bias]; `window`, `groups`, `activation`
    "linear",     # [x, weight (out, in), bias], on the last axis; `activation`
    "add",        # [a, b] of one rank, broadcast; `activation`
    "mul", "div", # [a, b] of one rank, broadcast
    "matmul",     # [a, b] of one rank
    "relu", "relu6", "hardswish", "sigmoid", "gelu", "sqrt",
    "mean", "max",  # over `axes`, which stay as axes of length 1
    "softmax",    # over the last axis
    "max_pool",   # `window`; padding never wins
    "concat",     # along `axes[0]`
    "slice",      # along `axes[0]`, from `start`, as long as `shape` says
    "reshape",    # to `shape`
    "transpose",  # `axes` is the new order
]
# fmt: on

WEIGHTED: set[Op] = {"conv", "linear"}

INPUT = "image"
"""The photo, `[1, 3, size, size]` from 0 to 255. A file takes it as uint8 with the channels last."""

BOXES = "boxes"
"""A detector's second input: float32 `[1, R, 4]`."""

OUTPUTS = ("probabilities", "familiarity")
DETECTOR_OUTPUTS = (*OUTPUTS, "embedding", "scores", "offsets")

# The class layers, the familiarity and a detector's voting cost little, and rounding there moves all answers.
FLOAT_LAYERS = {
    "head",
    "texture_head",
    "exemplars",
    "exemplars.ballots",
    "exemplars.say",
    "familiarity",
    "voting",
}


@dataclass(frozen=True)
class Window:
    kernel: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int, int, int] = (0, 0, 0, 0)
    """Top, bottom, left, right."""
    dilation: tuple[int, int] = (1, 1)


@dataclass
class Node:
    name: str
    """Also the name of its one output."""
    op: Op
    inputs: list[str]
    layer: str
    """The PyTorch module that it came from, for messages."""
    shape: Shape = ()
    window: Window = Window()
    groups: int = 1
    axes: tuple[int, ...] = ()
    start: int = 0
    activation: Activation | None = None
    int8: bool = False
    """An int8 node reads its inputs and writes its output on their grids; any other computes in float."""


@dataclass
class Graph:
    size: int
    nodes: list[Node] = field(default_factory=list)
    """In running order. Some have the names in `outputs`."""
    constants: dict[str, np.ndarray] = field(default_factory=dict)
    """Float32, each used by one node. Those with a grid lie exactly on it."""
    grids: dict[str, Grid] = field(default_factory=dict)
    """For all that int8 nodes read or write, except biases, and for every weight. Empty in a float graph."""
    boxes: int = 0
    """How many a detector takes. A classifier takes none."""

    @property
    def float_inputs(self) -> dict[str, Shape]:
        """What a file takes after the photo."""
        return {BOXES: (1, self.boxes, 4)} if self.boxes else {}

    @property
    def outputs(self) -> tuple[str, ...]:
        return DETECTOR_OUTPUTS if self.boxes else OUTPUTS

    def copy(self) -> Self:
        nodes = [replace(node, inputs=list(node.inputs)) for node in self.nodes]
        return replace(self, nodes=nodes, constants=dict(self.constants), grids=dict(self.grids))

    def in_float(self) -> Self:
        """The same nodes and constants, with no rounding between them."""
        return replace(self, nodes=[replace(node, int8=False) for node in self.nodes], grids={})

    def producer(self, tensor: str) -> Node | None:
        return next((node for node in self.nodes if node.name == tensor), None)

    @property
    def logits(self) -> list[str]:
        """The tensors that the final softmaxes read: the photo's, then a detector's boxes'."""
        return [node.inputs[0] for node in self.nodes if node.op == "softmax" and node.name in self.outputs]

    def consumers(self, tensor: str) -> list[Node]:
        return [node for node in self.nodes if tensor in node.inputs]

    def shape(self, tensor: str) -> Shape:
        if tensor in self.constants:
            return self.constants[tensor].shape
        producer = self.producer(tensor)
        return producer.shape if producer else self.float_inputs.get(tensor, (1, 3, self.size, self.size))

    def variable_inputs(self, node: Node) -> list[str]:
        return [tensor for tensor in node.inputs if tensor not in self.constants]

    def add_constant(self, name: str, value: np.ndarray) -> str:
        self.constants[name] = np.array(value, np.float32, order="C")
        return name

    def bypass(self, node: Node) -> None:
        """Remove a node whose work is now done elsewhere; its readers read its first input."""
        self.nodes.remove(node)
        for tensor in node.inputs[1:]:
            del self.constants[tensor]
        for reader in self.consumers(node.name):
            reader.inputs = [node.inputs[0] if tensor == node.name else tensor for tensor in reader.inputs]

    def bias_grid(self, node: Node) -> Grid:
        """An int8 layer's bias is int32, in the units of its input times its weights."""
        return Grid(self.grids[node.inputs[0]].scale * self.grids[node.inputs[1]].scale)

    def float_layers(self) -> list[str]:
        """The layers with a convolution or a linear map that does not compute in int8."""
        return list(dict.fromkeys(node.layer for node in self.nodes if node.op in WEIGHTED and not node.int8))

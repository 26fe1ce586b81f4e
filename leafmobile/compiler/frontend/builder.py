"""Appending nodes to a graph while a model is traced."""

from typing import Any

import torch
from torch import Tensor

from leafmobile.compiler.ir.execute import compute
from leafmobile.compiler.ir.graph import INPUT, Graph, Node, Op, Shape

Operand = str | Tensor | float
"""A tensor of the graph by its name, or a constant."""


class Builder:
    def __init__(self, size: int, boxes: int = 0) -> None:
        self.graph = Graph(size, boxes=boxes)
        self.layer = ""
        self._shapes: dict[str, Shape] = {INPUT: self.graph.shape(INPUT), **self.graph.float_inputs}

    def shape(self, operand: Operand) -> Shape:
        return self._shapes[operand] if isinstance(operand, str) else tuple(torch.as_tensor(operand).shape)

    def axis(self, tensor: Operand, axis: int) -> int:
        return axis % len(self.shape(tensor))

    def emit(self, op: Op, *operands: Operand, **attributes: Any) -> str:
        name = f"{op}_{len(self.graph.nodes)}"
        inputs = [
            operand
            if isinstance(operand, str)
            else self.graph.add_constant(f"{name}.{index}", torch.as_tensor(operand).numpy(force=True))
            for index, operand in enumerate(operands)
        ]
        node = Node(name, op, inputs, self.layer, **attributes)
        node.shape = tuple(compute(node, [torch.zeros(self.shape(operand)) for operand in operands]).shape)
        self._shapes[name] = node.shape
        self.graph.nodes.append(node)
        return name

    def reshape(self, tensor: str, shape: Shape) -> str:
        return tensor if self.shape(tensor) == shape else self.emit("reshape", tensor, shape=shape)

    def binary(self, op: Op, first: Operand, second: Operand) -> str:
        """Emit with both operands at one rank. Where order is free, a constant or a smaller one goes last."""
        rank = max(len(self.shape(first)), len(self.shape(second)))
        operands = [self._to_rank(first, rank), self._to_rank(second, rank)]
        if op in ("add", "mul"):
            operands.sort(key=lambda item: (not isinstance(item, str), -torch.Size(self.shape(item)).numel()))
        return self.emit(op, *operands)

    def _to_rank(self, operand: Operand, rank: int) -> Operand:
        shape = (1,) * (rank - len(self.shape(operand))) + self.shape(operand)
        return (
            self.reshape(operand, shape)
            if isinstance(operand, str)
            else torch.as_tensor(operand).reshape(shape)
        )

"""Appending nodes to a graph while a model is traced."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from leafmobile.compiler.ir.execute import compute
from leafmobile.compiler.ir.graph import Graph, Node, Op
from leafmobile.compiler.signature import Shape, Signature

Operand = str | Tensor | float
"""A tensor of the graph by its name, or a constant."""


class Builder:
    def __init__(self, signature: Signature, example: Sequence[Tensor]) -> None:
        self.graph = Graph(signature)
        self.layer = ""
        self.values = dict(zip(self.graph.inputs, example, strict=True))
        """What each tensor holds for the example."""

    def value(self, operand: Operand) -> Tensor:
        return self.values[operand] if isinstance(operand, str) else torch.as_tensor(operand).float()

    def shape(self, operand: Operand) -> Shape:
        return tuple(self.value(operand).shape)

    def axis(self, tensor: Operand, axis: int) -> int:
        return axis % len(self.shape(tensor))

    def emit(self, op: Op, *operands: Operand, **attributes: Any) -> str:
        name = f"{op}_{len(self.graph.nodes)}"
        inputs = [
            operand
            if isinstance(operand, str)
            else self.graph.add_constant(f"{name}.{index}", self.value(operand).numpy(force=True))
            for index, operand in enumerate(operands)
        ]
        node = Node(name, op, inputs, self.layer, **attributes)
        self.values[name] = compute(node, list(map(self.value, operands)))
        node.shape = self.shape(name)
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

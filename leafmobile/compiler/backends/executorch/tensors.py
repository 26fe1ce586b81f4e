"""The graph's tensors in the forms that XNNPACK's operators want: int8 or float, their axes in any order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafmobile.compiler.backends.executorch.subgraph import Subgraph, Value
from leafmobile.compiler.ir.graph import INPUT, Graph, Node, Shape
from leafmobile.compiler.ir.qparams import Grid

CHANNELS_LAST = (0, 2, 3, 1)


class Form(NamedTuple):
    int8: bool
    order: tuple[int, ...]
    """The graph's axes, in the order that they are stored."""

    @classmethod
    def plain_float(cls, shape: Shape) -> "Form":
        return cls(int8=False, order=tuple(range(len(shape))))

    def arrange(self, by_axis: Sequence[int]) -> Shape:
        return tuple(by_axis[axis] for axis in self.order)


class Tensors:
    """Converts a tensor when an operator needs another form of it, and only once."""

    def __init__(self, graph: Graph, subgraph: Subgraph) -> None:
        self.graph, self.subgraph = graph, subgraph
        self._written: dict[str, dict[Form, Value]] = {}
        image = subgraph.add_pixel_input((1, graph.size, graph.size, 3))
        pixels = self.create(INPUT, Form(int8=False, order=CHANNELS_LAST))
        subgraph.node("Convert", pixels, input_id=image.id)
        for name, shape in graph.float_inputs.items():
            subgraph.add_input(self.create(name, Form.plain_float(shape)))

    def first_form(self, name: str) -> Form:
        return next(iter(self._written[name]))

    def create(self, name: str, form: Form) -> Value:
        shape = form.arrange(self.graph.shape(name))
        return self.write(name, form, self.subgraph.variable(shape, self._grid(name, form)))

    def write(self, name: str, form: Form, value: Value) -> Value:
        self._written.setdefault(name, {})[form] = value
        return value

    def read(self, name: str, form: Form) -> Value:
        if name in self.graph.constants:
            values, grid = self.graph.constants[name].transpose(form.order), self._grid(name, form)
            return self.subgraph.constant(grid.levels(values) if grid else values, grid)
        if form in self._written[name]:
            return self._written[name][form]
        first = self.first_form(name)
        if first.int8 != form.int8:
            source = self.read(name, form._replace(int8=first.int8))
            return self.subgraph.node("Convert", self.create(name, form), input_id=source.id)
        order = [first.order.index(axis) for axis in form.order]
        return self.write(name, form, self._transposed(self._written[name][first], order))

    def reshaped(self, value: Value, shape: Shape) -> Value:
        if shape == value.shape:
            return value
        result = self.subgraph.variable(shape, value.grid)
        return self.subgraph.node(
            "StaticReshape", result, input_id=value.id, num_dims=len(shape), new_shape=list(shape)
        )

    def weight(self, layer: Node, order: Sequence[int]) -> Value:
        name = layer.inputs[1]
        # XNNPACK multiplies floats by int8 weights in a linear layer, but not in a convolution.
        grid = self.graph.grids.get(name) if layer.int8 or layer.op == "linear" else None
        stored = grid.levels(self.graph.constants[name]) if grid else self.graph.constants[name]
        return self.subgraph.constant(stored.transpose(order), grid, axis=order.index(0))

    def bias(self, layer: Node) -> Value:
        values = self.graph.constants[layer.inputs[2]]
        grid = self.graph.bias_grid(layer) if layer.int8 else None
        return self.subgraph.constant(grid.levels(values, np.int32) if grid else values, grid)

    def _grid(self, name: str, form: Form) -> Grid | None:
        return self.graph.grids[name] if form.int8 else None

    def _transposed(self, value: Value, order: list[int]) -> Value:
        shape = tuple(value.shape[axis] for axis in order)
        moved = [axis for axis in order if value.shape[axis] > 1]
        if moved == sorted(moved):
            return self.reshaped(value, shape)
        result = self.subgraph.variable(shape, value.grid)
        return self.subgraph.node(
            "StaticTranspose", result, input_id=value.id, num_dims=len(order), perm=order
        )

"""The graph's tensors in the forms that TFLite's operators want: int8 or float, channels first or last."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leafmobile.artifacts.card import Precision
from leafmobile.compiler.backends.tflite.flatbuffer import ModelFile
from leafmobile.compiler.ir.graph import INPUT, Graph, Node, Shape
from leafmobile.compiler.ir.qparams import Grid

TO_CHANNELS_LAST = (0, 2, 3, 1)
TO_CHANNELS_FIRST = (0, 3, 1, 2)


class Form(NamedTuple):
    int8: bool
    channels_last: bool

    def order(self, rank: int) -> tuple[int, ...]:
        """The graph's axes, in the order that they are stored."""
        return TO_CHANNELS_LAST if self.channels_last else tuple(range(rank))

    def arrange(self, by_axis: Sequence[int]) -> Shape:
        return tuple(by_axis[axis] for axis in self.order(len(by_axis)))


PLAIN_FLOAT = Form(int8=False, channels_last=False)


class Tensors:
    """Converts a tensor when an operator needs another form of it, and only once."""

    def __init__(self, graph: Graph, precision: Precision, file: ModelFile) -> None:
        self.graph, self.precision, self.file = graph, precision, file
        self._written: dict[str, dict[Form, int]] = {}
        image = file.tensor(INPUT, (1, graph.size, graph.size, 3), np.uint8, Grid(np.array(1, np.float32)))
        form = Form(INPUT in graph.grids, channels_last=True)
        file.operator("QUANTIZE" if form.int8 else "DEQUANTIZE", [image], self.create(INPUT, form))
        self.inputs = {INPUT: image} | {name: self.create(name, PLAIN_FLOAT) for name in graph.float_inputs}

    def first_form(self, name: str) -> Form:
        return next(iter(self._written[name]))

    def create(self, name: str, form: Form) -> int:
        index = self.scratch(name, form.arrange(self.graph.shape(name)), form.int8)
        self._written.setdefault(name, {})[form] = index
        return index

    def scratch(self, name: str, shape: Shape, int8: bool) -> int:
        """A tensor with the values of `name`, in a shape of an operator's own."""
        if int8:
            return self.file.tensor(name, shape, np.int8, self.graph.grids[name])
        return self.file.tensor(name, shape, np.float32)

    def read(self, name: str, form: Form) -> int:
        if name in self.graph.constants:
            values = self.graph.constants[name].transpose(form.order(len(self.graph.shape(name))))
            if form.int8:
                return self.file.constant(name, self.graph.grids[name].levels(values), self.graph.grids[name])
            return self.file.constant(name, values)
        if form in self._written[name]:
            return self._written[name][form]
        first = self.first_form(name)
        if first.int8 != form.int8:
            source = self.read(name, form._replace(int8=first.int8))
            return self.file.operator(
                "QUANTIZE" if form.int8 else "DEQUANTIZE", [source], self.create(name, form), version=2
            )
        order = TO_CHANNELS_LAST if form.channels_last else TO_CHANNELS_FIRST
        source = self._written[name][first]
        return self.transpose(source, first.arrange(self.graph.shape(name)), order, self.create(name, form))

    def transpose(self, source: int, shape: Shape, order: Sequence[int], output: int) -> int:
        moved = [axis for axis in order if shape[axis] > 1]
        if moved == sorted(moved):
            return self.reshape(source, tuple(shape[axis] for axis in order), output)
        return self.file.operator("TRANSPOSE", [source, self.file.integers(order)], output, version=4)

    def reshape(self, source: int, shape: Shape, output: int) -> int:
        return self.file.operator("RESHAPE", [source, self.file.integers(shape)], output)

    def weights(self, layer: Node, shape: Shape, order: Sequence[int]) -> tuple[int, int]:
        """A layer's weight, reshaped and then transposed, and its bias."""
        _, weight_name, bias_name = layer.inputs
        weight, bias = self.graph.constants[weight_name].reshape(shape), self.graph.constants[bias_name]
        grid = self.graph.grids.get(weight_name)
        stored = (
            grid.levels(weight) if grid else weight.astype(np.float16) if self.precision == "fp16" else weight
        )
        stored = stored.transpose(order)
        index = self.file.constant(layer.layer, stored, grid, axis=list(order).index(0))
        if layer.int8:
            bias_grid = self.graph.bias_grid(layer)
            return index, self.file.constant(bias_name, bias_grid.levels(bias, np.int32), bias_grid)
        if stored.dtype != np.float32:
            # XNNPACK expands these once, when it loads the file.
            expanded = self.file.tensor(weight_name, stored.shape, np.float32)
            index = self.file.operator("DEQUANTIZE", [index], expanded, version=5 if grid else 3)
        return index, self.file.constant(bias_name, bias)

"""The graph's tensors in QDQ form: operators see floats, and ONNX Runtime fuses the conversions into them."""

import numpy as np

from leafmobile.artifacts.card import Precision
from leafmobile.compiler.backends.onnx.protobuf import ModelFile
from leafmobile.compiler.ir.graph import INPUT, Graph, Node
from leafmobile.compiler.ir.qparams import LOWEST, Grid


class Tensors:
    """Activations are uint8: with int8 ones, ONNX Runtime on x86 leaves many convolutions in float."""

    def __init__(self, graph: Graph, precision: Precision, file: ModelFile) -> None:
        self.graph, self.precision, self.file = graph, precision, file
        image = file.add_input(INPUT, (1, graph.size, graph.size, 3), np.uint8)
        pixels = file.node("Transpose", [image], perm=(0, 3, 1, 2))
        # Pixels are their own levels.
        self._levels = {INPUT: pixels} if INPUT in graph.grids else {}
        self._floats = {} if INPUT in graph.grids else {INPUT: file.cast_to_float(pixels)}
        for name, shape in graph.float_inputs.items():
            self._floats[name] = file.add_input(name, shape, np.float32)

    def write(self, name: str, values: str, int8: bool) -> None:
        if int8:
            self._levels[name] = self.quantize(values, self.graph.grids[name])
        else:
            self._floats[name] = values

    def read(self, name: str, int8: bool) -> str:
        if name in self.graph.constants:
            values = self.graph.constants[name]
            return self._unsigned(values, self.graph.grids[name]) if int8 else self.file.constant(values)
        if not int8 and name in self._floats:
            return self._floats[name]
        if name not in self._levels:
            self.write(name, self._floats[name], int8=True)
        return self.dequantize(self._levels[name], self.graph.grids[name])

    def quantize(self, values: str, grid: Grid) -> str:
        return self.file.node("QuantizeLinear", [values, *self._unsigned_grid(grid)])

    def dequantize(self, levels: str, grid: Grid) -> str:
        return self.file.node("DequantizeLinear", [levels, *self._unsigned_grid(grid)], axis=0)

    def weights(self, layer: Node) -> tuple[str, str]:
        """A layer's weight and its bias."""
        _, weight_name, bias_name = layer.inputs
        weight, bias = self.graph.constants[weight_name], self.graph.constants[bias_name]
        grid = self.graph.grids.get(weight_name)
        if grid is None or not layer.int8:
            return self._expanded_on_loading(weight, grid), self.file.constant(bias)
        # On x86 without VNNI, uint8 times int8 saturates at 16 bits and changes answers, so weights are
        # uint8 too. Depthwise kernels are exact either way, and faster with int8.
        depthwise = layer.groups > 1 and weight.shape[:2] == (layer.groups, 1)
        stored = self._signed(weight, grid, np.int8) if depthwise else self._unsigned(weight, grid)
        return stored, self._signed(bias, self.graph.bias_grid(layer), np.int32)

    def _expanded_on_loading(self, weight: np.ndarray, grid: Grid | None) -> str:
        if grid:
            # ONNX Runtime folds these two once. It would run a DequantizeLinear for every photo.
            levels = self.file.cast_to_float(self.file.constant(grid.levels(weight)))
            return self.file.node("Mul", [levels, self.file.constant(grid.scale_for(weight))])
        if self.precision == "fp16":
            return self.file.cast_to_float(self.file.constant(weight.astype(np.float16)))
        return self.file.constant(weight)

    def _signed(self, values: np.ndarray, grid: Grid, dtype: type[np.signedinteger]) -> str:
        parts = [grid.levels(values, dtype), grid.scale]
        if dtype == np.int8:
            parts.append(np.zeros(grid.scale.shape, dtype))  # QLinearConv wants the weight's zero points
        return self.file.node("DequantizeLinear", [self.file.constant(part) for part in parts], axis=0)

    def _unsigned(self, values: np.ndarray, grid: Grid) -> str:
        levels = grid.levels(values).astype(np.int16) - LOWEST
        return self.dequantize(self.file.constant(levels.astype(np.uint8)), grid)

    def _unsigned_grid(self, grid: Grid) -> tuple[str, str]:
        zero_point = np.full(grid.scale.shape, grid.zero_point - LOWEST, np.uint8)
        return self.file.constant(grid.scale), self.file.constant(zero_point)

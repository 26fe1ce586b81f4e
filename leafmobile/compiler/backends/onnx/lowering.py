"""The graph's operations as ONNX's."""

import math

import numpy as np

from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.backends.onnx.protobuf import ModelFile
from leafmobile.compiler.backends.onnx.tensors import Tensors
from leafmobile.compiler.ir.dtype import FLOAT32
from leafmobile.compiler.ir.graph import WEIGHTED, Activation, Graph, Node
from leafmobile.compiler.passes.spare import with_spare_ranges_used
from leafmobile.compiler.signature import Shape

_PLAIN = {
    "add": "Add",
    "mul": "Mul",
    "div": "Div",
    "matmul": "MatMul",
    "relu": "Relu",
    "hardswish": "HardSwish",
    "sigmoid": "Sigmoid",
    "sqrt": "Sqrt",
    "softmax": "Softmax",
}
_RESIZES = {
    "resize_nearest": {
        "mode": "nearest",
        "coordinate_transformation_mode": "asymmetric",
        "nearest_mode": "floor",
    },
    "resize_bilinear": {"mode": "linear", "coordinate_transformation_mode": "half_pixel"},
    "resize_aligned": {"mode": "linear", "coordinate_transformation_mode": "align_corners"},
}
_BOUNDS: dict[Activation, tuple[float, float]] = {"relu": (0, math.inf), "relu6": (0, 6)}


def lower(graph: Graph, precision: Precision) -> ModelFile:
    graph = with_spare_ranges_used(graph)
    lowering = _Lowering(graph, precision)
    for node in graph.nodes:
        lowering.emit(node)
    for name in graph.outputs:
        lowering.file.add_output(name, graph.shape(name), lowering.tensors.read(name, FLOAT32))
    return lowering.file


class _Lowering:
    def __init__(self, graph: Graph, precision: Precision) -> None:
        self.graph = graph
        self.file = ModelFile()
        self.tensors = Tensors(graph, precision, self.file)

    def emit(self, node: Node) -> None:
        if node.quantized and self.graph.centring_level(node) is not None:
            self.tensors.share_levels(node.name, node.inputs[0])  # only the zero point differs
            return
        operands = node.inputs[:1] if node.op in WEIGHTED else node.inputs
        inputs = [self.tensors.read(name, node.dtype) for name in operands]
        if (
            node.op in WEIGHTED
            and not node.quantized
            and {operands[0], node.name} <= self.graph.qparams.keys()
        ):
            # ONNX Runtime would make a float layer between two conversions int8, with a single scale.
            inputs = [self.file.node("Sum", inputs)]
        result = self._operation(node.op, node, *inputs)
        if node.activation and not self._range_clips(node, node.activation):
            result = self._operation(node.activation, node, self._rounded(node, node.name, result))
        self.tensors.write(node.name, result, node.dtype)

    def _operation(self, op: str, node: Node, *inputs: str) -> str:
        return self.file.node(_PLAIN[op], inputs) if op in _PLAIN else getattr(self, f"_{op}")(node, *inputs)

    def _range_clips(self, node: Node, activation: Activation) -> bool:
        """Whether rounding the node's output does its activation's work too."""
        if not node.quantized:
            return False
        return self.graph.qparams[node.name].quantize(np.array(_BOUNDS[activation])).tolist() == [
            node.dtype.min,
            node.dtype.max,
        ]

    def _rounded(self, node: Node, tensor: str, values: str) -> str:
        """Between two steps of an int8 node: an operator is fused only with conversions on both its sides."""
        if not node.quantized:
            return values
        qparams = self.graph.qparams[tensor]
        return self.tensors.dequantize(self.tensors.quantize(values, qparams), qparams)

    def _conv(self, node: Node, x: str) -> str:
        inputs = [x, *self.tensors.weights(node)]
        return self.file.node(
            "Conv", inputs, group=node.groups, dilations=node.window.dilation, **_window(node)
        )

    def _linear(self, node: Node, x: str) -> str:
        weights = self.tensors.weights(node)
        if len(node.shape) == 2:
            return self.file.node("Gemm", [x, *weights], transB=1)
        # Gemm takes only matrices, and MatMul no bias.
        source = node.inputs[0]
        rows = self._rounded(node, source, self._reshaped(x, (-1, self.graph.shape(source)[-1])))
        product = self.file.node("Gemm", [rows, *weights], transB=1)
        return self._reshaped(self._rounded(node, node.name, product), node.shape)

    def _relu6(self, node: Node, x: str) -> str:
        return self.file.node("Clip", [x, *map(self.file.number, _BOUNDS["relu6"])])

    def _gelu(self, node: Node, x: str) -> str:
        """Gelu itself needs opset 20. ONNX Runtime knows this spelling, and fuses it."""
        emit, number = self.file.node, self.file.number
        gate = emit("Add", [emit("Erf", [emit("Div", [x, number(math.sqrt(2))])]), number(1)])
        return emit("Mul", [emit("Mul", [x, gate]), number(0.5)])

    def _mean(self, node: Node, x: str) -> str:
        # ReduceMean has no int8 kernel. But between int8 layers it spares a float map two transposes.
        if node.axes == (2, 3) and len(node.shape) == 4 and (node.quantized or not self.graph.qparams):
            return self.file.node("GlobalAveragePool", [x])
        return self.file.node("ReduceMean", [x], axes=node.axes)

    def _max(self, node: Node, x: str) -> str:
        return self.file.node("ReduceMax", [x], axes=node.axes)

    def _max_pool(self, node: Node, x: str) -> str:
        return self.file.node("MaxPool", [x], **_window(node))

    def _depth_to_space(self, node: Node, x: str) -> str:
        side, _ = node.factors(self.graph.shape(node.inputs[0]))
        return self.file.node("DepthToSpace", [x], blocksize=side, mode="DCR")

    def _resize(self, node: Node, x: str) -> str:
        return self.file.node("Resize", [x, "", "", self.file.integers(*node.shape)], **_RESIZES[node.op])

    _resize_nearest = _resize_bilinear = _resize_aligned = _resize

    def _concat(self, node: Node, *parts: str) -> str:
        return self.file.node("Concat", parts, axis=node.axes[0])

    def _slice(self, node: Node, x: str) -> str:
        axis = node.axes[0]
        bounds = (node.start, node.start + node.shape[axis], axis)
        return self.file.node("Slice", [x, *map(self.file.integers, bounds)])

    def _reshape(self, node: Node, x: str) -> str:
        return self._reshaped(x, node.shape)

    def _transpose(self, node: Node, x: str) -> str:
        return self.file.node("Transpose", [x], perm=node.axes)

    def _reshaped(self, x: str, shape: Shape) -> str:
        return self.file.node("Reshape", [x, self.file.integers(*shape)])


def _window(node: Node) -> dict[str, Shape]:
    top, bottom, left, right = node.window.padding
    return {
        "kernel_shape": node.window.kernel,
        "strides": node.window.stride,
        "pads": (top, left, bottom, right),
    }

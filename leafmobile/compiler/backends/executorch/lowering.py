"""The graph's operations as XNNPACK's.

Written directly, because ExecuTorch 1.5's compiler takes most of a minute over a MobileNetV3, and leaves
the uint8 input and most reductions outside the delegate. This way all is one call of XNNPACK.
"""

from dataclasses import replace
from math import prod
from typing import Any

from executorch.backends.xnnpack.utils.xnnpack_constants import (
    XNN_FLAG_ALIGN_CORNERS,
    XNN_FLAG_KEEP_DIMS,
    XNN_INVALID_VALUE_ID,
    XNN_MAX_TENSOR_DIMS,
)

from leafmobile.compiler.backends.backend import UnsupportedNodeError, repetitions
from leafmobile.compiler.backends.executorch.subgraph import Bounds, Subgraph, Value
from leafmobile.compiler.backends.executorch.tensors import CHANNELS_LAST, Form, Tensors
from leafmobile.compiler.ir.dtype import FLOAT16, DType
from leafmobile.compiler.ir.graph import ON_FEATURE_MAPS, Graph, Node, Window
from leafmobile.compiler.passes.half import for_half

MOST_CONCATENATED = 5

_UNARY = {
    "relu": "Clamp",
    "relu6": "Clamp",
    "sigmoid": "Sigmoid",
    "gelu": "Gelu",
    "sqrt": "SquareRoot",
    "softmax": "Softmax",
}
_BINARY = {"add": "Add", "mul": "Multiply", "div": "Div", "matmul": "BatchMatrixMultiply"}
_BOUNDS: dict[str, Bounds] = {"relu": (0, "+inf"), "relu6": (0, 6)}


def lower(graph: Graph) -> Subgraph:
    graph = for_half(replace(graph, input_means={}))  # only linear layers need those, and they stay in fp32
    lowering = _Lowering(graph)
    for node in graph.nodes:
        if len(node.shape) > XNN_MAX_TENSOR_DIMS:
            raise UnsupportedNodeError("ExecuTorch", node)
        if node.name not in lowering.tensors:  # centring an image comes with its conversion
            lowering.emit(node)
    for name in graph.outputs:
        lowering.subgraph.add_output(lowering.tensors.read(name, Form.plain_float(graph.shape(name))))
    return lowering.subgraph


class _Lowering:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.subgraph = Subgraph()
        self.tensors = Tensors(graph, self.subgraph)

    def emit(self, node: Node) -> None:
        kind = "unary" if node.op in _UNARY else "binary" if node.op in _BINARY else node.op
        getattr(self, f"_{kind}")(node, Form(self._dtype(node), self._order(node)))

    def _dtype(self, node: Node) -> DType:
        """A .pte cannot ask for fp16, so its tensors have the type. A core without it computes them in fp32.

        Linear layers stay in fp32, the only type that XNNPACK multiplies by their int8 weights.
        """
        is_on_maps = len(node.shape) == 4 and node.op != "linear"
        return FLOAT16 if self.graph.allows_half and is_on_maps and not node.quantized else node.dtype

    def _order(self, node: Node) -> tuple[int, ...]:
        if node.op in ON_FEATURE_MAPS:
            return CHANNELS_LAST
        if node.op in ("linear", "matmul", "softmax", "reshape"):
            return tuple(range(len(node.shape)))
        largest = max(self.graph.variable_inputs(node), key=lambda name: prod(self.graph.shape(name)))
        return self.tensors.first_form(largest).order

    def _apply(self, kind: str, node: Node, form: Form, **fields: Any) -> None:
        bounds = _BOUNDS.get(node.activation or node.op)
        self.subgraph.node(kind, self.tensors.create(node.name, form), bounds, **fields)

    def _input(self, node: Node, form: Form) -> Value:
        return self.tensors.read(node.inputs[0], form)

    def _unary(self, node: Node, form: Form) -> None:
        self._apply(_UNARY[node.op], node, form, input_id=self._input(node, form).id)

    def _hardswish(self, node: Node, form: Form) -> None:
        """XNNPACK has no int8 one, so int8 values are converted before it and after."""
        x = self._input(node, form)
        if not node.quantized:
            self._apply("Hardswish", node, form, input_id=x.id)
            return
        floats = self.subgraph.node("Convert", self.subgraph.variable(x.shape), input_id=x.id)
        result = self.subgraph.node("Hardswish", self.subgraph.variable(x.shape), input_id=floats.id)
        self._apply("Convert", node, form, input_id=result.id)

    def _binary(self, node: Node, form: Form) -> None:
        first, second = (self.tensors.read(name, form).id for name in node.inputs)
        self._apply(_BINARY[node.op], node, form, input1_id=first, input2_id=second)

    def _linear(self, node: Node, form: Form) -> None:
        operands = {
            "input1_id": self._input(node, form).id,
            "filter_id": self.tensors.weight(node, (0, 1)).id,
        }
        if node.quantized or node.inputs[1] not in self.graph.qparams:
            self._apply("FullyConnected", node, form, bias_id=self.tensors.bias(node).id, **operands)
            return
        # With floats times int8 weights, the XNNPACK of ExecuTorch 1.5 gets the bias wrong.
        product = self.subgraph.variable(node.shape)
        self.subgraph.node("FullyConnected", product, bias_id=XNN_INVALID_VALUE_ID, **operands)
        bias = self.subgraph.operand(self.graph.constants[node.inputs[2]])
        self._apply("Add", node, form, input1_id=product.id, input2_id=bias.id)

    def _conv(self, node: Node, form: Form) -> None:
        outputs, inputs, height, width = self.graph.shape(node.inputs[1])
        depthwise = node.groups > 1 and inputs == 1
        self._apply(
            "DepthwiseConv2d" if depthwise else "Conv2d",
            node,
            form,
            input1_id=self._input(node, form).id,
            filter_id=self.tensors.weight(node, (1, 2, 3, 0) if depthwise else CHANNELS_LAST).id,
            bias_id=self.tensors.bias(node).id,
            kernel_height=height,
            kernel_width=width,
            subsampling_height=node.window.stride[0],
            subsampling_width=node.window.stride[1],
            groups=node.groups,
            group_input_channels=inputs,
            group_output_channels=outputs // node.groups,
            adjustment_height=0,
            adjustment_width=0,
            **_padding_and_dilation(node.window),
        )

    def _max_pool(self, node: Node, form: Form) -> None:
        if any(step > side for step, side in zip(node.window.stride, node.window.kernel, strict=True)):
            raise UnsupportedNodeError("ExecuTorch", node)
        self._apply("MaxPooling2d", node, form, input_id=self._input(node, form).id, **_pooling(node.window))

    def _depth_to_space(self, node: Node, form: Form) -> None:
        """The schema has none. It takes one transpose, of the squares' rows with the map's columns."""
        x, (side, _) = self._input(node, form), node.factors(self.graph.shape(node.inputs[0]))
        _, height, width, channels = x.shape
        squares = self.tensors.reshaped(x, (height, width, side, channels // side))
        rows = self.tensors.transposed(squares, [0, 2, 1, 3])
        self.tensors.write(node.name, form, self.tensors.reshaped(rows, form.arrange(node.shape)))

    def _resize_bilinear(self, node: Node, form: Form) -> None:
        self._apply(
            "StaticResizeBilinear2D",
            node,
            form,
            input_id=self._input(node, form).id,
            new_height=node.shape[2],
            new_width=node.shape[3],
            flags=XNN_FLAG_ALIGN_CORNERS if node.op == "resize_aligned" else 0,
        )

    _resize_aligned = _resize_bilinear

    def _resize_nearest(self, node: Node, form: Form) -> None:
        x = self._input(node, form)
        for axis, copies in repetitions(node, self.graph.shape(node.inputs[0])):
            x = self._joined([x] * copies, axis)
        self.tensors.write(node.name, form, self.tensors.reshaped(x, form.arrange(node.shape)))

    def _mean(self, node: Node, form: Form) -> None:
        """The schema reduces only by pooling: what is reduced becomes a map, and the rest its channels."""
        if node.axes == (2, 3) and len(node.shape) == 4:
            form = form._replace(order=CHANNELS_LAST)
            x = self._input(node, form)
        else:
            form = form._replace(order=(*node.axes, *(axis for axis in form.order if axis not in node.axes)))
            x = self._input(node, form)
            x = self.tensors.reshaped(x, (1, prod(x.shape[: len(node.axes)]), 1, prod(node.shape)))
        batch, height, width, channels = x.shape
        pooled = self.tensors.scratch(node.name, form, (batch, 1, 1, channels))
        if node.op == "mean":
            self.subgraph.node("GlobalAvgPooling2d", pooled, input_id=x.id, flags=XNN_FLAG_KEEP_DIMS)
        else:
            self.subgraph.node("MaxPooling2d", pooled, input_id=x.id, **_pooling(Window((height, width))))
        self.tensors.write(node.name, form, self.tensors.reshaped(pooled, form.arrange(node.shape)))

    _max = _mean

    def _concat(self, node: Node, form: Form) -> None:
        parts = [self.tensors.read(name, form) for name in node.inputs]
        self.tensors.write(node.name, form, self._joined(parts, form.order.index(node.axes[0])))

    def _joined(self, parts: list[Value], axis: int) -> Value:
        while len(parts) > MOST_CONCATENATED:
            parts = [self._joined(parts[:MOST_CONCATENATED], axis), *parts[MOST_CONCATENATED:]]
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        ids = [part.id for part in parts] + [XNN_INVALID_VALUE_ID] * (MOST_CONCATENATED - len(parts))
        inputs = {f"input{number}_id": part for number, part in enumerate(ids, start=1)}
        result = self.subgraph.like(parts[0], tuple(shape))
        return self.subgraph.node(f"Concatenate{len(parts)}", result, axis=axis, **inputs)

    def _slice(self, node: Node, form: Form) -> None:
        offsets = [node.start if axis in node.axes else 0 for axis in form.order]
        x, sizes = self._input(node, form), list(form.arrange(node.shape))
        self._apply(
            "StaticSlice", node, form, input_id=x.id, num_dims=len(sizes), offsets=offsets, sizes=sizes
        )

    def _reshape(self, node: Node, form: Form) -> None:
        x = self._input(node, form._replace(order=tuple(range(len(self.graph.shape(node.inputs[0]))))))
        self.tensors.write(node.name, form, self.tensors.reshaped(x, node.shape))

    def _transpose(self, node: Node, form: Form) -> None:
        """Only renumbers the axes. Values move if a reader needs them in another order."""
        renumbered = form._replace(order=tuple(node.axes.index(axis) for axis in form.order))
        self.tensors.write(node.name, renumbered, self._input(node, form))


def _padding_and_dilation(window: Window) -> dict[str, int]:
    names = (
        "padding_top",
        "padding_bottom",
        "padding_left",
        "padding_right",
        "dilation_height",
        "dilation_width",
    )
    return dict(zip(names, (*window.padding, *window.dilation), strict=True))


def _pooling(window: Window) -> dict[str, int]:
    names = ("pooling_height", "pooling_width", "stride_height", "stride_width")
    return dict(zip(names, (*window.kernel, *window.stride), strict=True)) | _padding_and_dilation(window)

"""The graph's tensors in the forms that XNNPACK's operators want: int8 or float, their axes in any order."""

from collections.abc import Sequence
from typing import NamedTuple

from leafmobile.compiler.backends.executorch.subgraph import Subgraph, Value
from leafmobile.compiler.ir.dtype import FLOAT32, DType
from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.signature import Shape

CHANNELS_LAST = (0, 2, 3, 1)


class Form(NamedTuple):
    dtype: DType
    order: tuple[int, ...]
    """The graph's axes, in the order that they are stored."""

    @classmethod
    def plain_float(cls, shape: Shape) -> "Form":
        return cls(FLOAT32, order=tuple(range(len(shape))))

    def arrange(self, by_axis: Sequence[int]) -> Shape:
        return tuple(by_axis[axis] for axis in self.order)


class Tensors:
    """Converts a tensor when an operator needs another form of it, and only once."""

    def __init__(self, graph: Graph, subgraph: Subgraph) -> None:
        self.graph, self.subgraph = graph, subgraph
        self._written: dict[str, dict[Form, Value]] = {}
        for name in graph.inputs:
            if name in graph.images:
                form = Form(FLOAT32, CHANNELS_LAST)
                centred, zero_point = _centring(graph, name)
                image = subgraph.add_pixel_input(form.arrange(graph.shape(name)), zero_point)
                subgraph.node("Convert", self.create(centred, form), input_id=image.id)
            else:
                subgraph.add_input(self.create(name, Form.plain_float(graph.shape(name))))

    def __contains__(self, name: str) -> bool:
        return name in self._written

    def first_form(self, name: str) -> Form:
        return next(iter(self._written[name]))

    def create(self, name: str, form: Form) -> Value:
        return self.write(name, form, self.scratch(name, form, form.arrange(self.graph.shape(name))))

    def scratch(self, name: str, form: Form, shape: Shape) -> Value:
        """For the values of `name`, in a shape of an operator's own."""
        return self.subgraph.variable(shape, form.dtype, self._qparams(name, form))

    def write(self, name: str, form: Form, value: Value) -> Value:
        self._written.setdefault(name, {})[form] = value
        return value

    def read(self, name: str, form: Form) -> Value:
        if name in self.graph.constants:
            values, qparams = self.graph.constants[name].transpose(form.order), self._qparams(name, form)
            stored = qparams.quantize(values) if qparams else values.astype(form.dtype.numpy)
            return self.subgraph.operand(stored, qparams)
        if form in self._written[name]:
            return self._written[name][form]
        first = self.first_form(name)
        if first.dtype != form.dtype:
            # Between int8 and fp16, a core without fp16 arithmetic converts a value at a time.
            source = self.read(name, form._replace(dtype=first.dtype if form.dtype == FLOAT32 else FLOAT32))
            return self.subgraph.node("Convert", self.create(name, form), input_id=source.id)
        order = [first.order.index(axis) for axis in form.order]
        return self.write(name, form, self.transposed(self._written[name][first], order))

    def reshaped(self, value: Value, shape: Shape) -> Value:
        if shape == value.shape:
            return value
        result = self.subgraph.like(value, shape)
        return self.subgraph.node(
            "StaticReshape", result, input_id=value.id, num_dims=len(shape), new_shape=list(shape)
        )

    def weight(self, layer: Node, order: Sequence[int]) -> Value:
        name = layer.inputs[1]
        # XNNPACK multiplies floats by int8 weights in a linear layer, but not in a convolution.
        qparams = self.graph.qparams.get(name) if layer.quantized or layer.op == "linear" else None
        stored = qparams.quantize(self.graph.constants[name]) if qparams else self.graph.constants[name]
        return self.subgraph.packed(stored.transpose(order), qparams, axis=order.index(0))

    def bias(self, layer: Node) -> Value:
        values = self.graph.constants[layer.inputs[2]]
        qparams = self.graph.bias_qparams(layer) if layer.quantized else None
        return self.subgraph.packed(qparams.quantize(values) if qparams else values, qparams)

    def _qparams(self, name: str, form: Form) -> QuantParams | None:
        return self.graph.qparams[name] if form.dtype.is_integer else None

    def transposed(self, value: Value, order: list[int]) -> Value:
        shape = tuple(value.shape[axis] for axis in order)
        moved = [axis for axis in order if value.shape[axis] > 1]
        if moved == sorted(moved):
            return self.reshaped(value, shape)
        result = self.subgraph.like(value, shape)
        return self.subgraph.node(
            "StaticTranspose", result, input_id=value.id, num_dims=len(order), perm=order
        )


def _centring(graph: Graph, image: str) -> tuple[str, int]:
    """The tensor that an image's pixels are converted to, and the zero point that gives it."""
    node = graph.only_consumer(image)
    return (node.name, level) if node and (level := graph.centring_level(node)) is not None else (image, 0)

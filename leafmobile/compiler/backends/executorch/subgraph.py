"""Assembling an XNNPACK subgraph from values and nodes, through ExecuTorch's own schema classes."""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from executorch.backends.xnnpack.serialization import xnnpack_graph_schema as schema
from executorch.backends.xnnpack.serialization.xnnpack_graph_serialize import serialize_xnnpack_binary
from executorch.backends.xnnpack.utils.xnnpack_constants import (
    UINT64_MAX,
    XNN_INVALID_VALUE_ID,
    XNN_VALUE_FLAG_EXTERNAL_INPUT,
    XNN_VALUE_FLAG_EXTERNAL_OUTPUT,
)

from leafmobile.compiler.ir.dtype import FLOAT32, DType
from leafmobile.compiler.ir.qparams import RAW_PIXELS, QuantParams
from leafmobile.compiler.signature import Shape

Bounds = tuple[float, float | str]
"""The schema spells infinity as text."""

_DATATYPES = {"float32": "fp32", "float16": "fp16", "uint8": "quint8", "int8": "qint8"}
_DATATYPES_BY_CHANNEL = {"int8": "qcint8", "int32": "qcint32"}


class Value(NamedTuple):
    id: int
    shape: Shape
    dtype: str
    qparams: QuantParams | None


class Subgraph:
    def __init__(self) -> None:
        self._buffers: list[bytes] = []
        """The packed constants and their scales."""
        self.operands: list[np.ndarray] = []
        """The other constants. The program passes them in at each call, after its own inputs."""
        self._tensors: list[schema.XNNTensorValue] = []
        self.description = schema.XNNGraph(
            version="0",
            xnodes=[],
            xvalues=[],
            num_externs=0,
            input_ids=[],
            output_ids=[],
            constant_data=[schema.ConstantDataOffset(0, 0)],  # buffer 0 stands for none
        )

    def variable(self, shape: Shape, dtype: DType = FLOAT32, qparams: QuantParams | None = None) -> Value:
        return self._define(shape, dtype.numpy.name, qparams)

    def like(self, value: Value, shape: Shape) -> Value:
        return self._define(shape, value.dtype, value.qparams)

    def packed(self, values: np.ndarray, qparams: QuantParams | None, axis: int = 0) -> Value:
        """A layer's filter or bias, which XNNPACK copies on loading. The scales run along `axis`.

        An fp16 layer's are fp32 too. With fp16 ones, the weight cache crashes a core that lacks the type.
        """
        return self._define(values.shape, values.dtype.name, qparams, self._buffer(values), axis)

    def operand(self, values: np.ndarray, qparams: QuantParams | None = None) -> Value:
        """Any other constant, which XNNPACK reads in place at each call.

        It cannot be named data: with the weight cache on, as on phones, ExecuTorch frees that after loading.
        """
        value = self._define(values.shape, values.dtype.name, qparams)
        self.add_input(value)
        self.operands.append(values)
        return value

    def add_pixel_input(self, shape: Shape, zero_point: int) -> Value:
        image = self._define(shape, "uint8", replace(RAW_PIXELS, zero_point=zero_point))
        self.add_input(image)
        return image

    def add_input(self, value: Value) -> None:
        self._expose(value, XNN_VALUE_FLAG_EXTERNAL_INPUT, self.description.input_ids)

    def add_output(self, value: Value) -> None:
        self._expose(value, XNN_VALUE_FLAG_EXTERNAL_OUTPUT, self.description.output_ids)

    def node(self, kind: str, output: Value, bounds: Bounds | None = None, /, **fields: Any) -> Value:
        """Add the schema's `XNN<kind>`, its result clamped to `bounds`."""
        operation = getattr(schema, f"XNN{kind}")(output_id=output.id, **{"flags": 0, **fields})
        clamp = schema.OutputMinMax(*bounds) if bounds else None
        self.description.xnodes.append(schema.XNode(operation, len(self.description.xnodes), clamp))
        return output

    def serialise(self) -> tuple[bytes, dict[str, bytes]]:
        """The subgraph, and the named data that the program stores beside it."""
        # The runtime's cache shares packed weights by name, between layers and between loaded models. Packing
        # takes in the ranges of a layer's input and output too, so every name hashes the whole subgraph.
        whole = hashlib.sha256(b"".join([repr(self.description).encode(), *self._buffers])).hexdigest()[:32]
        named = {f"{whole}.{index}": content for index, content in enumerate(self._buffers)}
        entries = [schema.ConstantDataOffset(UINT64_MAX, len(content), key) for key, content in named.items()]
        description = replace(self.description, constant_data=[*self.description.constant_data, *entries])
        return serialize_xnnpack_binary(description, bytearray()), named

    def _define(
        self, shape: Shape, dtype: str, qparams: QuantParams | None, buffer: int = 0, axis: int = 0
    ) -> Value:
        datatypes = _DATATYPES_BY_CHANNEL if qparams and qparams.scale.ndim else _DATATYPES
        tensor = schema.XNNTensorValue(
            datatype=schema.XNNDatatype[f"xnn_datatype_{datatypes[dtype]}"],
            num_dims=len(shape),
            dims=list(shape),
            constant_buffer_idx=buffer,
            external_id=XNN_INVALID_VALUE_ID,
            flags=0,
            id_out=len(self._tensors),
        )
        self._tensors.append(tensor)
        value = (
            schema.XNNQuantizedTensorValue(tensor, self._quantization(qparams, axis)) if qparams else tensor
        )
        self.description.xvalues.append(schema.XValue(value))
        return Value(tensor.id_out, shape, dtype, qparams)

    def _quantization(
        self, qparams: QuantParams, axis: int
    ) -> schema.PerChannelQuant | schema.PerTensorQuant:
        if qparams.scale.ndim:
            return schema.PerChannelQuant(
                [], axis, self._buffer(qparams.scale), num_scales=qparams.scale.size
            )
        return schema.PerTensorQuant(float(qparams.scale), qparams.zero_point)

    def _buffer(self, values: np.ndarray) -> int:
        self._buffers.append(values.tobytes())
        return len(self._buffers)

    def _expose(self, value: Value, flag: int, ids: list[int]) -> None:
        tensor = self._tensors[value.id]
        tensor.external_id, tensor.flags = self.description.num_externs, flag
        self.description.num_externs += 1
        ids.append(value.id)

"""Assembling a .onnx from nodes and constants."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnxsim
from onnx import helper, numpy_helper

from leafmobile.compiler.signature import Shape

# ONNX Runtime has read this since 1.13.
OPSET = 17


class ModelFile:
    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="leafmobile")

    def constant(self, values: np.ndarray) -> str:
        name = f"c{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def number(self, value: float) -> str:
        return self.constant(np.array(value, np.float32))

    def node(self, op: str, inputs: Sequence[str], **attributes: Any) -> str:
        """The name of the new node's one output."""
        name = f"{op}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def cast_to_float(self, tensor: str) -> str:
        return self.node("Cast", [tensor], to=onnx.TensorProto.FLOAT)

    def add_input(self, name: str, shape: Shape, dtype: type[np.generic]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def add_output(self, name: str, shape: Shape, tensor: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [tensor], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))

    def serialise(self, metadata: dict[str, str]) -> bytes:
        model = helper.make_model_gen_version(
            self._graph, producer_name="leafmobile", opset_imports=[helper.make_opsetid("", OPSET)]
        )
        # Folding would store in float32 the weights that are meant to be expanded on loading.
        model, _ = onnxsim.simplify(model, skip_constant_folding=True)
        del model.graph.value_info[:]  # every reader infers these again
        helper.set_model_props(model, metadata)
        onnx.checker.check_model(model, full_check=True)
        return model.SerializeToString()

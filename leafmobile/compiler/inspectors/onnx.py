"""The weights and the work of a .onnx."""

from collections.abc import Mapping
from math import prod
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
import onnxruntime
from onnx import external_data_helper, helper

from leafmobile.compiler.inspectors.contents import Contents
from leafmobile.compiler.signature import Shape, Signature

# Each kind of product, with the positions of its two factors among the inputs.
_CONVOLUTIONS = {"Conv": (0, 1), "FusedConv": (0, 1), "ConvInteger": (0, 1), "QLinearConv": (0, 3)}
_MATRIX_PRODUCTS = {
    *("Gemm", "FusedGemm", "QGemm", "MatMul", "FusedMatMul", "MatMulInteger", "QLinearMatMul"),
    *("DynamicQuantizeMatMul", "MatMulIntegerToFloat"),
}
_PRODUCTS = {*_CONVOLUTIONS, *_MATRIX_PRODUCTS, "ConvTranspose"}
_UNCOUNTED = {"If", "Loop", "Scan", "RNN", "GRU", "LSTM", "Einsum", "Attention", "DeformConv"}
_MICROSOFT_WITHOUT_PRODUCTS = (
    "QLinear",
    "QuantizeLinear",
    "DequantizeLinear",
    "Gelu",
    "FastGelu",
    "BiasGelu",
)

# For the operations that also take scales, zero points, bounds or statistics: which inputs can be weights.
_WEIGHT_INPUTS = {
    **dict.fromkeys(["QuantizeLinear", "DequantizeLinear", "Clip", "Resize", "Pad", "Dropout"], (0,)),
    **dict.fromkeys(["ConvInteger", "MatMulInteger"], (0, 1)),
    **dict.fromkeys(["QLinearMatMul", "QLinearAdd", "QLinearMul"], (0, 3)),
    **{"QLinearConv": (0, 3, 8), "QGemm": (0, 3, 6), "BatchNormalization": (0, 1, 2)},
}


def inspect(path: Path, signature: Signature, contents: Contents) -> None:
    model = onnx.load(path, load_external_data=False)
    model = onnx.inliner.inline_local_functions(model) if model.functions else model
    constants = _constants(model.graph)
    external = filter(external_data_helper.uses_external_data, constants.values())
    locations = {external_data_helper.ExternalDataInfo(tensor).location for tensor in external}
    contents.companions = sorted(map(Path, locations))
    for name in {name for node in model.graph.node for name in _weight_inputs(node)} & constants.keys():
        dtype = helper.tensor_dtype_to_np_dtype(constants[name].data_type).name
        if dtype not in ("int64", "bool"):  # shapes, axes and masks
            contents.weights[dtype] += prod(constants[name].dims)
    products = [node for node in model.graph.node if node.op_type in _PRODUCTS]
    shapes = {name: tuple(tensor.dims) for name, tensor in constants.items()}
    wanted = {name for node in products for name in (*_factors(node), node.output[0])} - shapes.keys()
    shapes |= _shapes_as_run(model, path.parent, signature, sorted(wanted))
    contents.visible_macs = sum(_macs(node, shapes) for node in products)
    contents.hidden_macs = [node.op_type for node in model.graph.node if _hides_its_work(node)]
    contents.hidden_weights = [node.op_type for node in model.graph.node if _holds_weights(node)]


def _constants(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    from_nodes = {
        node.output[0]: attribute.t
        for node in graph.node
        for attribute in node.attribute
        if (node.op_type, attribute.name) == ("Constant", "value")
    }
    return {tensor.name: tensor for tensor in graph.initializer} | from_nodes


def _weight_inputs(node: onnx.NodeProto) -> list[str]:
    everything = (0,) if node.op_type.startswith("QLinear") else range(len(node.input))
    return [name for i, name in enumerate(node.input) if i in _WEIGHT_INPUTS.get(node.op_type, everything)]


def _hides_its_work(node: onnx.NodeProto) -> bool:
    if node.domain in ("", "ai.onnx"):
        return node.op_type in _UNCOUNTED
    return node.op_type not in _PRODUCTS and not node.op_type.startswith(_MICROSOFT_WITHOUT_PRODUCTS)


def _holds_weights(node: onnx.NodeProto) -> bool:
    """In a branch, packed several to a byte, or compiled for an accelerator."""
    in_branch = any(_constants(attribute.g) for attribute in node.attribute)
    return in_branch or node.op_type in ("MatMulNBits", "EPContext")


def _factors(node: onnx.NodeProto) -> list[str]:
    positions = (0,) if node.op_type in _MATRIX_PRODUCTS else _CONVOLUTIONS.get(node.op_type, (0, 1))
    return [node.input[position] for position in positions]


def _macs(node: onnx.NodeProto, shapes: Mapping[str, Shape]) -> int:
    x, *weights = (shapes[name] for name in _factors(node))
    if weights:
        positions = x if node.op_type == "ConvTranspose" else shapes[node.output[0]]
        return prod(positions) * prod(weights[0][1:])
    transposed = any(attribute.name == "transA" and attribute.i for attribute in node.attribute)
    return prod(shapes[node.output[0]]) * x[-2 if transposed else -1]


def _shapes_as_run(
    model: onnx.ModelProto, folder: Path, signature: Signature, names: list[str]
) -> dict[str, Shape]:
    """By running it once. ONNX's own inference stops at computed shapes and at the runtime's operations."""
    if not names:
        return {}
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    external_data_helper.load_external_data_for_model(probe, str(folder))
    known = {output.name for output in probe.graph.output}
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in known)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(probe.SerializeToString(), options, ["CPUExecutionProvider"])
    inputs = zip(signature.inputs, signature.random_inputs(), strict=True)
    values = session.run(names, {spec.name: np.asarray(each) for spec, each in inputs})
    return {name: each.shape for name, each in zip(names, values, strict=True)}

"""The weights and the work of a .pte: its own operators, and the subgraphs that it hands to XNNPACK."""

import json
from collections.abc import Mapping
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from executorch.backends.xnnpack.serialization.xnnpack_graph_serialize import XNNHeader, _get_schema_bytes
from executorch.exir import schema
from executorch.exir._serialize._flatbuffer import _flatc_decompile
from executorch.exir._serialize._program import deserialize_pte_binary
from executorch.exir.tensor import get_scalar_type

from leafmobile.compiler.inspectors.contents import Contents
from leafmobile.compiler.signature import Shape, Signature

# The position of the left factor among each product's arguments.
_MATRIX_PRODUCTS = {"aten::mm": 0, "aten::bmm": 0, "aten::linear": 0, "aten::addmm": 1}
_COUNTED_LIBRARIES = ("aten::", "dim_order_ops::", "executorch_prim::", "quantized_decomposed::")
_XNNPACK_TYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16"}


def inspect(path: Path, signature: Signature, contents: Contents) -> None:
    program = deserialize_pte_binary(path.read_bytes()).program
    [forward] = [plan for plan in program.execution_plan if plan.name == "forward"]
    values = [value.val for value in forward.values]
    for tensor in values:
        if isinstance(tensor, schema.Tensor) and tensor.data_buffer_idx and not tensor.allocation_info:
            dtype = str(get_scalar_type(tensor.scalar_type)).removeprefix("torch.")
            if dtype not in ("int64", "bool"):  # indices and masks
                contents.weights[dtype] += prod(tensor.sizes)
    for call in (each.instr_args for chain in forward.chains for each in chain.instructions):
        if isinstance(call, schema.KernelCall):
            _add_operator(forward.operators[call.op_index].name, [values[i] for i in call.args], contents)
        elif isinstance(call, schema.JumpFalseCall):
            contents.hidden_macs.append("branches and loops")
        elif isinstance(call, schema.DelegateCall):
            delegate = forward.delegates[call.delegate_index]
            if delegate.id == "XnnpackBackend":
                _add_xnnpack(_decode(program.backend_delegate_data[delegate.processed.index].data), contents)
            else:
                contents.hidden_macs.append(delegate.id)
                contents.hidden_weights.append(delegate.id)


def _add_operator(name: str, arguments: list[Any], contents: Contents) -> None:
    """The last argument is the output."""
    if name == "aten::convolution":
        x, weight, transposed = arguments[0], arguments[1], arguments[6].bool_val
        contents.visible_macs += prod((x if transposed else arguments[-1]).sizes) * prod(weight.sizes[1:])
    elif name in _MATRIX_PRODUCTS:
        contents.visible_macs += prod(arguments[-1].sizes) * arguments[_MATRIX_PRODUCTS[name]].sizes[-1]
    elif not name.startswith(_COUNTED_LIBRARIES) or "mixed_" in name:
        contents.hidden_macs.append(name)


def _decode(payload: bytes) -> dict[str, Any]:
    """ExecuTorch has no reader for an XNNPACK subgraph, but it ships the schema and flatc."""
    header = XNNHeader.from_bytes(payload[: XNNHeader.EXPECTED_LENGTH])
    with TemporaryDirectory(prefix="leafmobile-") as scratch:
        definition, graph = Path(scratch, "schema.fbs"), Path(scratch, "graph.bin")
        definition.write_bytes(_get_schema_bytes())
        graph.write_bytes(payload[header.flatbuffer_offset :][: header.flatbuffer_size])
        _flatc_decompile(scratch, str(definition), str(graph), ["--raw-binary"])
        # flatc writes an activation's infinite bound as a bare word.
        text = graph.with_suffix(".json").read_text()
        return json.loads(text.replace(": inf", ": Infinity").replace(": -inf", ": -Infinity"))


def _add_xnnpack(graph: dict[str, Any], contents: Contents) -> None:
    tensors = [each["xvalue_union"].get("tensor_value", each["xvalue_union"]) for each in graph["xvalues"]]
    for tensor in tensors:
        if tensor["constant_buffer_idx"]:
            kind = tensor["datatype"].removeprefix("xnn_datatype_")
            dtype = _XNNPACK_TYPES.get(kind) or f"int{kind.rpartition('int')[2]}"
            contents.weights[dtype] += prod(tensor.get("dims", ()))
    shapes = {tensor["id_out"]: tuple(tensor.get("dims", ())) for tensor in tensors}
    for node in graph["xnodes"]:
        if node["xnode_union_type"] == "XNNScaledDotProductAttention":
            contents.hidden_macs.append("XNNPACK's fused attention")
        contents.visible_macs += _xnnpack_macs(node["xnode_union_type"], node["xnode_union"], shapes)


def _xnnpack_macs(kind: str, node: dict[str, int], shapes: Mapping[int, Shape]) -> int:
    match kind:
        case "XNNConv2d" | "XNNDepthwiseConv2d":
            positions, channels = node["output_id"], node["group_input_channels"]
        case "XNNConvTranspose2d":
            positions, channels = node["input1_id"], node["group_output_channels"]
        case "XNNFullyConnected" | "XNNBatchMatrixMultiply":
            return prod(shapes[node["output_id"]]) * shapes[node["input1_id"]][-1]
        case _:
            return 0
    return prod(shapes[positions]) * node["kernel_height"] * node["kernel_width"] * channels

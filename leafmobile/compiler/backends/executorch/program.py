"""The .pte around a subgraph: a `forward` that is one call of XNNPACK, and methods that return a text."""

from collections.abc import Sequence
from math import prod

import numpy as np
from executorch.backends.xnnpack.serialization.xnnpack_graph_serialize import CONSTANT_TENSOR_ALIGNMENT
from executorch.exir import schema
from executorch.exir._serialize._named_data_store import NamedDataStore
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary
from executorch.exir.scalar_type import ScalarType
from executorch.exir.version import EXECUTORCH_SCHEMA_VERSION

from leafmobile.compiler.backends.executorch.subgraph import Subgraph
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.signature import Shape

TENSOR_ALIGNMENT = 64

_SCALAR_TYPES = {
    "uint8": ScalarType.BYTE,
    "int8": ScalarType.CHAR,
    "float16": ScalarType.HALF,
    "float32": ScalarType.FLOAT,
}


def serialise(graph: Graph, subgraph: Subgraph, texts: dict[str, str]) -> bytes:
    delegate, named_data = subgraph.serialise()
    store = NamedDataStore()
    for key, content in named_data.items():
        store.add_named_data(key, content, CONSTANT_TENSOR_ALIGNMENT)
    # Buffer 0 stands for none. The last is a gap, since XNNPACK's kernels read a little past a tensor's end.
    buffers = [b"", *(operand.tobytes() for operand in subgraph.operands), bytes(TENSOR_ALIGNMENT)]
    methods = [_constant_method(name, text) for name, text in texts.items()]
    program = schema.Program(
        version=EXECUTORCH_SCHEMA_VERSION,
        execution_plan=[_forward(graph, subgraph.operands), *methods],
        constant_buffer=[schema.Buffer(content) for content in buffers],
        backend_delegate_data=[schema.BackendDelegateInlineData(delegate)],
        segments=[],
        constant_segment=schema.SubsegmentOffsets(0, []),
    )
    file = PTEFile(program, named_data=store.get_named_data_store_output())
    return bytes(serialize_pte_binary(file, extract_delegate_segments=True))


def _forward(graph: Graph, operands: Sequence[np.ndarray]) -> schema.ExecutionPlan:
    tensors, arena = [], 0
    for spec in (*graph.signature.inputs, *graph.signature.outputs):
        assert spec.shape
        place = schema.AllocationDetails(memory_id=1, memory_offset_low=arena, memory_offset_high=0)
        tensors.append(_tensor(spec.shape, spec.dtype, place=place))
        # With a gap after each, since XNNPACK's kernels read a little past a tensor's end.
        arena += (prod(spec.shape) * np.dtype(spec.dtype).itemsize // TENSOR_ALIGNMENT + 2) * TENSOR_ALIGNMENT
    inputs = len(graph.inputs)
    constants = [
        _tensor(each.shape, each.dtype.name, buffer) for buffer, each in enumerate(operands, start=1)
    ]
    values = [schema.EValue(tensor) for tensor in (*tensors[:inputs], *constants, *tensors[inputs:])]
    indices = list(range(len(values)))
    call = schema.Instruction(schema.DelegateCall(delegate_index=0, args=indices))
    subgraph = schema.BackendDelegateDataReference(schema.DataLocation.INLINE, 0)
    return schema.ExecutionPlan(
        name="forward",
        container_meta_type=schema.ContainerMetadata("", ""),
        values=values,
        inputs=indices[:inputs],
        outputs=indices[-len(graph.outputs) :],
        chains=[schema.Chain([], [], [call], stacktrace=None)],
        operators=[],
        delegates=[schema.BackendDelegate("XnnpackBackend", subgraph, compile_specs=[])],
        non_const_buffer_sizes=[0, arena],
    )


def _constant_method(name: str, text: str) -> schema.ExecutionPlan:
    return schema.ExecutionPlan(
        name=name,
        container_meta_type=schema.ContainerMetadata("", ""),
        values=[schema.EValue(schema.String(text))],
        inputs=[],
        outputs=[0],
        chains=[schema.Chain([], [], [], stacktrace=None)],
        operators=[],
        delegates=[],
        non_const_buffer_sizes=[0],
    )


def _tensor(
    shape: Shape, dtype: str, buffer: int = 0, place: schema.AllocationDetails | None = None
) -> schema.Tensor:
    """A constant has a `buffer`, and any other tensor a `place` in the arena."""
    return schema.Tensor(
        scalar_type=_SCALAR_TYPES[dtype],
        storage_offset=0,
        sizes=list(shape),
        dim_order=list(range(len(shape))),
        requires_grad=False,
        layout=0,
        data_buffer_idx=buffer,
        allocation_info=place,
        shape_dynamism=schema.TensorShapeDynamism.STATIC,
    )

"""Which operations of a .tflite stay outside XNNPACK, and which the GPU delegate would refuse.

The GPU delegate's rules are those of `tflite/delegates/gpu/common/model_builder.cc` in LiteRT, and of the
`gpu_compatibility.cc` that it calls. They are restated here because the model analyser in
LiteRT's Python wheel passes every file.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from leafmobile.compiler.inspectors.tflite import is_constant, operator_name, read_model, shape_of, type_name
from leafmobile.compiler.runtimes.runtime import ImageSize
from leafmobile.compiler.runtimes.tflite import open_interpreter
from leafmobile.util.output import suppress_output

HIGHEST_GPU_RANK = 4

_NEWEST_GPU_VERSIONS = {
    1: "CUMSUM DENSIFY GATHER ONE_HOT PRELU RESHAPE SELECT SELECT_V2",
    2: "ABS ADD ADD_N AVERAGE_POOL_2D CONCATENATION COS DIV ELU EQUAL EXP FLOOR FLOOR_DIV FLOOR_MOD GELU "
    "GREATER GREATER_EQUAL LEAKY_RELU LESS LESS_EQUAL LOG LOGICAL_AND LOGISTIC MAXIMUM MAX_POOL_2D MINIMUM "
    "MIRROR_PAD NEG NOT_EQUAL PAD PADV2 POW QUANTIZE RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RSQRT SIGN SIN "
    "SLICE SOFTMAX SPACE_TO_DEPTH SQRT SQUARE SQUARED_DIFFERENCE SUB TANH",
    3: "DEQUANTIZE MUL RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR TRANSPOSE_CONV",
    4: "LSTM STRIDED_SLICE TRANSPOSE",
    6: "CONV_2D DEPTHWISE_CONV_2D",
    9: "FULLY_CONNECTED",
}
NEWEST_GPU_VERSION = {
    name: version for version, names in _NEWEST_GPU_VERSIONS.items() for name in names.split()
}
"""For the operations whose parser checks it."""

_GPU_TYPES = {"float32", "float16", "int8", "uint8"}
_COMPARISONS = ("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL")
_FURTHER_GPU_TYPES = {
    **{name: {"bool"} for name in (*_COMPARISONS, "LOGICAL_AND", "SELECT", "SELECT_V2")},
    **{"CAST": {"bool", "int32"}, "GATHER": {"int32"}, "ONE_HOT": {"int32"}},
}
_OF_ANY_VERSION = {
    *("BATCH_MATMUL", "CAST", "DEPTH_TO_SPACE", "HARD_SWISH", "MEAN", "PACK", "REDUCE_MAX", "REDUCE_MIN"),
    *("REDUCE_PROD", "SPLIT", "SPLIT_V", "SUM", "TILE", "UNPACK"),
    *("Convolution2DTransposeBias", "MaxPoolingWithArgmax2D", "MaxUnpooling2D", "Resampler"),  # custom ones
}
_WITH_CONSTANT_SETTINGS = {
    *("MEAN", "MIRROR_PAD", "PAD", "PADV2", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "RESHAPE"),
    *("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "SLICE", "STRIDED_SLICE", "SUM", "TILE", "TRANSPOSE"),
}
"""Only their first input may be computed."""


def outside_xnnpack(path: Path, size: ImageSize | None = None) -> dict[str, int]:
    """How often each operation runs in LiteRT's own kernels, as this machine's LiteRT divides the graph."""
    as_run = operators_as_run(path, size)
    return {name: count for name, count in as_run.most_common() if name != "DELEGATE"}


def operators_as_run(path: Path, size: ImageSize | None = None) -> Counter[str]:
    """With one DELEGATE for each piece that XNNPACK took."""
    with suppress_output():
        interpreter = open_interpreter(path, size, num_threads=1)
    # Each DELEGATE is listed after the operators that it replaces, so it is the last writer of its outputs.
    writers = {tensor: each for each in interpreter._get_ops_details() for tensor in each["outputs"]}
    wanted, reached = [output["index"] for output in interpreter.get_output_details()], {}
    while wanted:
        if (operator := writers.get(wanted.pop())) and operator["index"] not in reached:
            reached[operator["index"]] = operator["op_name"]
            wanted.extend(operator["inputs"])
    return Counter(reached.values())


def refused_by_gpu(path: Path) -> dict[str, int]:
    """How often each operation would be refused, keyed by its name and the reason."""
    model = read_model(path)
    refusals: Counter[str] = Counter()
    for operator in model.subgraphs[0].operators:
        name = operator_name(model, operator)
        objections = chain(_general_objections(model, operator, name), _own_objections(model, operator, name))
        if reason := next(objections, None):
            refusals[f"{name}: {reason}"] += 1
    return dict(refusals.most_common())


def _tensors(model: Any, indices: Iterable[int]) -> list[Any]:
    return [model.subgraphs[0].tensors[index] for index in indices if index >= 0]


def _general_objections(model: Any, operator: Any, name: str) -> Iterator[str]:
    version = model.operatorCodes[operator.opcodeIndex].version
    if name not in NEWEST_GPU_VERSION and name not in _OF_ANY_VERSION:
        yield "not implemented"
    if version > NEWEST_GPU_VERSION.get(name, version):
        yield f"version {version}, above {NEWEST_GPU_VERSION[name]}"
    for tensor in _tensors(model, (*operator.inputs, *operator.outputs)):
        if (rank := len(shape_of(tensor))) > HIGHEST_GPU_RANK:
            yield f"rank {rank}, above {HIGHEST_GPU_RANK}"
        allowed = _GPU_TYPES | _FURTHER_GPU_TYPES.get(name, set())
        if not is_constant(model, tensor) and type_name(tensor) not in allowed:
            yield f"computes in {type_name(tensor)}"


def _own_objections(model: Any, operator: Any, name: str) -> Iterator[str]:
    """Those of each operation's parser, in `IsSupported` or later in `Parse`."""
    inputs, options = _tensors(model, operator.inputs), operator.builtinOptions
    shapes, constant = list(map(shape_of, inputs)), [is_constant(model, each) for each in inputs]
    if name in _WITH_CONSTANT_SETTINGS and not all(constant[1:]):
        yield "its settings are computed"
    if name in ("SLICE", "STRIDED_SLICE", "PAD", "PADV2", "MIRROR_PAD") and len(shapes[0]) < 3:
        yield f"rank {len(shapes[0])}, below 3"
    match name:
        case "STRIDED_SLICE" if options.ellipsisMask or options.newAxisMask or options.shrinkAxisMask:
            yield "it adds or drops an axis"
        case "PADV2" if len(inputs) == 3 and type_name(inputs[2]) != "float32":
            yield "its value is not a float"
        case "MIRROR_PAD" if options.mode != schema.MirrorPadMode.REFLECT:
            yield "symmetric padding"
        case "SOFTMAX" if options.beta != 1:
            yield "beta is not 1"
        case "MUL" if len(shapes[0]) == len(shapes[1]) and np.broadcast_shapes(*shapes) not in shapes:
            yield "both factors are broadcast"
        case "FULLY_CONNECTED" if constant[0] or (options and options.weightsFormat):
            yield "a constant input, or shuffled weights"
        case "BATCH_MATMUL" if constant[0] or (constant[1] and len(shapes[1]) != 2):
            yield "a constant that is not a matrix on the right"
        case "DEQUANTIZE" if constant[0] and type_name(inputs[0]) != "float16" and len(shapes[0]) != 4:
            yield f"an integer constant of rank {len(shapes[0])}"

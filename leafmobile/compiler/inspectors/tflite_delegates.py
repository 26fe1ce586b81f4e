"""Which operations of a .tflite stay outside XNNPACK, and which the GPU delegate would refuse.

The GPU delegate's rules are those of `tflite/delegates/gpu/common/model_builder.cc` in LiteRT, and of the
`gpu_compatibility.cc` that it calls. LiteRT's model analyser runs the second, and this file has the first.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ai_edge_litert._pywrap_analyzer_wrapper import ModelAnalyzer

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
_ANALYSER_WARNING = re.compile(r"^\s*Op#(\d+) .*\n\s*GPU COMPATIBILITY WARNING: (.*)", re.MULTILINE)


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
    with suppress_output():
        analysis = ModelAnalyzer(path.read_bytes(), False, True)
    main_subgraph = re.split(r"^Tensors of Subgraph#0", analysis, flags=re.MULTILINE)[0]
    warnings = {int(index): text.rstrip(". ") for index, text in _ANALYSER_WARNING.findall(main_subgraph)}
    return dict(
        Counter(
            f"{operator_name(model, operator)}: {reason}"
            for index, operator in enumerate(model.subgraphs[0].operators)
            if (reason := warnings.get(index) or next(_gpu_objections(model, operator), None))
        ).most_common()
    )


def _gpu_objections(model: Any, operator: Any) -> Iterator[str]:
    name, version = operator_name(model, operator), model.operatorCodes[operator.opcodeIndex].version
    tensors = [model.subgraphs[0].tensors[i] for i in (*operator.inputs, *operator.outputs) if i >= 0]
    if version > NEWEST_GPU_VERSION.get(name, version):
        yield f"version {version}, above {NEWEST_GPU_VERSION[name]}"
    for tensor in tensors:
        if (rank := len(shape_of(tensor))) > HIGHEST_GPU_RANK:
            yield f"rank {rank}, above {HIGHEST_GPU_RANK}"
        allowed = _GPU_TYPES | _FURTHER_GPU_TYPES.get(name, set())
        if not is_constant(model, tensor) and type_name(tensor) not in allowed:
            yield f"computes in {type_name(tensor)}"
    # These three pass the delegate's first look, and then fail in `Parse`, which loses it the whole file.
    ranks = [len(shape_of(tensor)) for tensor in tensors]
    if name == "SLICE" and ranks[0] < 3:
        yield f"rank {ranks[0]}, below 3"
    if name == "BATCH_MATMUL" and (
        is_constant(model, tensors[0]) or (is_constant(model, tensors[1]) and ranks[1] != 2)
    ):
        yield "a constant that is not a matrix on the right"
    is_weight = name == "DEQUANTIZE" and is_constant(model, tensors[0])
    if is_weight and type_name(tensors[0]) != "float16" and ranks[0] != 4:
        yield f"an integer constant of rank {ranks[0]}"

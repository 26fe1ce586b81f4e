"""A .onnx in ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime

from leafmobile.compiler.runtimes.runtime import Session
from leafmobile.compiler.signature import Signature, TensorSpec

NAME = f"ONNX Runtime {onnxruntime.__version__}"

_NUMPY_NAMES = {"float": "float32", "double": "float64"}


def open_session(path: Path, threads: int) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = _open(path, options)
    inputs, outputs = tuple(map(_spec, session.get_inputs())), tuple(map(_spec, session.get_outputs()))

    def run(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(session.run(None, {spec.name: each for spec, each in zip(inputs, arrays, strict=True)}))

    return Session(Signature(inputs=inputs, outputs=outputs), run)


def read_text(path: Path, name: str) -> str:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return _open(path, options).get_modelmeta().custom_metadata_map[Path(name).stem]


def _open(path: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    # ORT_DISABLE_TELEMETRY comes too late for a program that imported onnxruntime before leafmobile.
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])


def _spec(tensor: onnxruntime.NodeArg) -> TensorSpec:
    """An axis of any length, such as a batch, counts as 1."""
    kind = tensor.type.removeprefix("tensor(").removesuffix(")")
    shape = tuple(side if isinstance(side, int) else 1 for side in tensor.shape)
    return TensorSpec(name=tensor.name, shape=shape, dtype=_NUMPY_NAMES.get(kind, kind))

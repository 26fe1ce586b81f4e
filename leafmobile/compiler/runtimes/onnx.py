"""A .onnx in ONNX Runtime."""

import re
from pathlib import Path

import numpy as np
import onnxruntime

from leafmobile.compiler.runtimes.runtime import (
    ImageSize,
    Session,
    UnsupportedFileError,
    fixed_shape,
    lacking,
)
from leafmobile.compiler.signature import Signature, TensorSpec

NAME = f"ONNX Runtime {onnxruntime.__version__}"

_NUMPY_NAMES = {"float": "float32", "double": "float64"}
_MISSING_OPERATION = re.compile(
    r"No Op registered for (\S+)|an implementation for ([^\s(]+)|error: :?(\S+?)\(-1\) is not a registered"
)
_TOO_NEW = re.compile(r"Unsupported model IR version: \d+|Opset \d+ is under development")


def open_session(path: Path, threads: int, size: ImageSize | None = None) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = _open(path, options)
    inputs = tuple(_spec(each, fixed_shape(each.name, _sides(each), size)) for each in session.get_inputs())
    tensors = [each for each in session.get_outputs() if each.type.startswith("tensor(")]
    outputs = tuple(_spec(each, tuple(side or 1 for side in _sides(each))) for each in tensors)
    names = [spec.name for spec in outputs]

    def run(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        feed = {spec.name: np.asarray(each) for spec, each in zip(inputs, arrays, strict=True)}
        return tuple(session.run(names, feed))

    return Session(Signature(inputs=inputs, outputs=outputs), run)


def read_text(path: Path, name: str) -> str:
    return _metadata(path).custom_metadata_map[Path(name).stem]


def is_ours(path: Path, name: str) -> bool:
    metadata = _metadata(path)
    return metadata.producer_name == "leafmobile" or Path(name).stem in metadata.custom_metadata_map


def _metadata(path: Path) -> onnxruntime.ModelMetadata:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return _open(path, options).get_modelmeta()


def _open(path: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    # ORT_DISABLE_TELEMETRY comes too late for a program that imported onnxruntime before leafmobile.
    onnxruntime.disable_telemetry_events()
    content = path.read_bytes()
    # External data is found by the path. Otherwise bytes are safer, since a path must be valid Unicode.
    has_external_data = b"\x0a\x08location" in content
    try:
        return onnxruntime.InferenceSession(
            path if has_external_data else content, options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # its kinds share no other base
        if found := _MISSING_OPERATION.findall(str(error)):
            raise lacking(NAME, ["".join(groups) for groups in found]) from None
        if too_new := _TOO_NEW.search(str(error)):
            raise UnsupportedFileError(
                f"is too new for {NAME} ({too_new[0]}). Upgrade onnxruntime."
            ) from None
        if has_external_data and re.search(r"(?i)external|no such file", str(error)):
            raise UnsupportedFileError(
                "keeps its weights in another file, which is missing or cut off. Put that one beside it."
            ) from None
        raise


def _sides(tensor: onnxruntime.NodeArg) -> list[int | None]:
    return [side if isinstance(side, int) and side > 0 else None for side in tensor.shape]


def _spec(tensor: onnxruntime.NodeArg, shape: tuple[int, ...]) -> TensorSpec:
    kind = tensor.type.removeprefix("tensor(").removesuffix(")")
    return TensorSpec(name=tensor.name, shape=shape, dtype=_NUMPY_NAMES.get(kind, kind))

"""A .tflite in LiteRT."""

import re
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from leafmobile.compiler.ir.dtype import DType
from leafmobile.compiler.ir.qparams import QuantParams
from leafmobile.compiler.runtimes.runtime import ImageSize, Session, fixed_shape, lacking
from leafmobile.compiler.signature import Signature, TensorSpec

NAME = f"LiteRT {version('ai-edge-litert')}"

_MISSING_OPERATION = re.compile(
    r"unresolved custom op: ([\w.-]*\w)|\((Flex\w+)\) failed|find op for builtin opcode '(\w+' version '\d+)"
)
_OUR_DESCRIPTION = b"\x0a\0\0\0leafmobile\0"  # a flatbuffer's string starts with its length


def open_session(path: Path, threads: int, size: ImageSize | None = None) -> Session:
    interpreter = open_interpreter(path, size, num_threads=threads)
    inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()

    def run(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        for tensor, values in zip(inputs, arrays, strict=True):
            interpreter.set_tensor(tensor["index"], values)
        try:
            interpreter.invoke()
        except RuntimeError as error:
            raise _explained(error) from None
        return tuple(interpreter.get_tensor(tensor["index"]) for tensor in outputs)

    tensors = _by_name([*inputs, *outputs])
    specs = tuple(_spec(name, tensor) for name, tensor in tensors.items())
    qparams = {name: _qparams(tensor) for name, tensor in tensors.items() if _is_quantized(tensor)}
    return Session(Signature(inputs=specs[: len(inputs)], outputs=specs[len(inputs) :]), run, qparams)


def open_interpreter(path: Path, size: ImageSize | None, **options: Any) -> Interpreter:
    try:
        interpreter = Interpreter(model_content=path.read_bytes(), **options)
        for tensor in interpreter.get_input_details():
            stored = tensor["shape"].tolist()
            declared = [None if side < 0 else side for side in tensor["shape_signature"].tolist()]
            if (shape := list(fixed_shape(tensor["name"], declared, size))) != stored:
                interpreter.resize_tensor_input(tensor["index"], shape)
        interpreter.allocate_tensors()
    except (RuntimeError, ValueError) as error:
        raise _explained(error) from None
    return interpreter


def read_text(path: Path, name: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


def is_ours(path: Path, name: str) -> bool:
    if _OUR_DESCRIPTION in path.read_bytes():
        return True
    return zipfile.is_zipfile(path) and zipfile.Path(path, name).exists()


def _explained(error: Exception) -> Exception:
    found = _MISSING_OPERATION.findall(str(error))
    return lacking(NAME, ["".join(groups).replace("'", "") for groups in found]) if found else error


def _by_name(tensors: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Some converters leave names empty, or repeat them."""
    names = [tensor["name"] for tensor in tensors]
    return {
        name if names.count(name) == 1 and name else f"{name or 'tensor'}_{position}": tensor
        for position, (name, tensor) in enumerate(zip(names, tensors, strict=True))
    }


def _spec(name: str, tensor: dict[str, Any]) -> TensorSpec:
    return TensorSpec(name=name, shape=tensor["shape"].tolist(), dtype=np.dtype(tensor["dtype"]).name)


def _is_quantized(tensor: dict[str, Any]) -> bool:
    return np.issubdtype(tensor["dtype"], np.integer) and tensor["quantization"][0] > 0


def _qparams(tensor: dict[str, Any]) -> QuantParams:
    (scale, zero_point), limits = tensor["quantization"], np.iinfo(tensor["dtype"])
    return QuantParams(
        np.array(scale, np.float32), zero_point, DType("int" if limits.min else "uint", limits.bits)
    )

"""A .tflite in LiteRT."""

import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from leafmobile.compiler.runtimes.runtime import Session
from leafmobile.compiler.signature import Signature, TensorSpec

NAME = f"LiteRT {version('ai-edge-litert')}"


def open_session(path: Path, threads: int) -> Session:
    interpreter = Interpreter(model_content=path.read_bytes(), num_threads=threads)
    interpreter.allocate_tensors()
    inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()

    def run(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        for tensor, values in zip(inputs, arrays, strict=True):
            interpreter.set_tensor(tensor["index"], values)
        interpreter.invoke()
        return tuple(interpreter.get_tensor(tensor["index"]) for tensor in outputs)

    return Session(Signature(inputs=tuple(map(_spec, inputs)), outputs=tuple(map(_spec, outputs))), run)


def read_text(path: Path, name: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


def _spec(tensor: dict[str, Any]) -> TensorSpec:
    return TensorSpec(
        name=tensor["name"], shape=tensor["shape"].tolist(), dtype=np.dtype(tensor["dtype"]).name
    )

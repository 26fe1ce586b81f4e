"""The three runtimes behind one kind of call, for the scripts beside this one."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

Inference = Callable[[], list[np.ndarray]]

# ExecuTorch's numbers for the types, which are PyTorch's.
_SCALAR_TYPES = {
    "uint8": 0,
    "int8": 1,
    "int16": 2,
    "int32": 3,
    "int64": 4,
    "float16": 5,
    "float32": 6,
    "float64": 7,
    "bool": 11,
}


def load_litert(model: str, inputs: Sequence[np.ndarray], threads: int) -> Inference:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model, num_threads=threads)
    for tensor, values in zip(interpreter.get_input_details(), inputs, strict=True):
        if tuple(tensor["shape"]) != values.shape:
            interpreter.resize_tensor_input(tensor["index"], values.shape, strict=True)
    interpreter.allocate_tensors()
    feed = list(zip((tensor["index"] for tensor in interpreter.get_input_details()), inputs, strict=True))
    outputs = [tensor["index"] for tensor in interpreter.get_output_details()]

    def infer() -> list[np.ndarray]:
        for index, values in feed:
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return infer


def load_onnxruntime(model: str, inputs: Sequence[np.ndarray], threads: int) -> Inference:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = dict(zip((tensor.name for tensor in session.get_inputs()), inputs, strict=True))
    names = [output.name for output in session.get_outputs() if output.type.startswith("tensor(")]

    def infer() -> list[np.ndarray]:
        return session.run(names, feed)

    # The first run only plans the memory, and the second allocates what all later ones reuse.
    infer()
    return infer


def load_executorch(model: str, inputs: Sequence[np.ndarray], threads: int) -> Inference:
    """Always on one thread: the wheel has no header for resizing its pool."""
    bridge = ctypes.CDLL("libexecutorch_bridge.so")
    bridge.output_data.restype = ctypes.c_void_p
    if code := bridge.load(model.encode()):
        raise RuntimeError(f"ExecuTorch could not load it (error {code:#x})")
    stored = [
        np.array(values.transpose([bridge.input_axis(index, each) for each in range(values.ndim)]), order="C")
        for index, values in enumerate(inputs)
    ]
    for values, memory in zip(inputs, stored, strict=True):
        sizes = np.array(values.shape, np.int32)
        bridge.add_input(memory.ctypes, _SCALAR_TYPES[values.dtype.name], sizes.ctypes, values.ndim)
    dtypes = {number: name for name, number in _SCALAR_TYPES.items()}

    def output(index: int) -> np.ndarray:
        content = ctypes.string_at(bridge.output_data(index), bridge.output_bytes(index))
        return np.frombuffer(content, dtypes[bridge.output_type(index)])[None]

    def infer() -> list[np.ndarray]:
        if code := bridge.infer():
            shapes = [each.shape for each in stored]  # naming them here also keeps their memory alive
            raise RuntimeError(f"ExecuTorch could not run it on inputs of {shapes} (error {code:#x})")
        return [output(index) for index in range(bridge.output_count())]

    return infer


LOADERS = {".tflite": load_litert, ".onnx": load_onnxruntime, ".pte": load_executorch}
MODULES = {".tflite": "ai_edge_litert.interpreter", ".onnx": "onnxruntime", ".pte": "ctypes"}
"""What each loader imports."""


def read_inputs(folder: Path) -> list[np.ndarray]:
    with np.load(folder / "inputs.npz") as inputs:
        return list(inputs.values())


def exit_on_failure(main: Callable[..., None]) -> None:
    try:
        main(*sys.argv[1:])
    except Exception as error:
        sys.exit(" ".join(str(error).split()))  # the host reports the last line

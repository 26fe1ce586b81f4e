"""Runs on the emulated phone, where leafmobile is not installed: two inferences, the second one recorded.

The working folder holds the model, `pixels.npy` and a detector's `boxes.npy`. It gets
`outputs.npz` and `maps`.
"""

import ctypes
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

MARKER = 0x1EAF  # the system call that starts and stops probe.c

Outputs = dict[str, np.ndarray]
Inference = Callable[[], Outputs]


def load_litert(model: str, *inputs: np.ndarray) -> Inference:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model, num_threads=1)
    interpreter.allocate_tensors()
    feed = list(zip((tensor["index"] for tensor in interpreter.get_input_details()), inputs, strict=True))
    outputs = interpreter.get_output_details()

    def infer() -> Outputs:
        for index, values in feed:
            interpreter.set_tensor(index, values)
        interpreter.invoke()
        return {output["name"]: interpreter.get_tensor(output["index"]) for output in outputs}

    return infer


def load_onnxruntime(model: str, *inputs: np.ndarray) -> Inference:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = dict(zip((tensor.name for tensor in session.get_inputs()), inputs, strict=True))
    names = [output.name for output in session.get_outputs()]

    def infer() -> Outputs:
        return dict(zip(names, session.run(names, feed), strict=True))

    # The first run only plans the memory, and the second allocates what all later ones reuse.
    infer()
    return infer


def load_executorch(model: str, pixels: np.ndarray, boxes: np.ndarray | None = None) -> Inference:
    bridge = ctypes.CDLL("libexecutorch_bridge.so")
    bridge.output_values.restype = ctypes.POINTER(ctypes.c_float)
    if code := bridge.load(model.encode(), pixels.ctypes, *pixels.shape[1:3]):
        raise RuntimeError(f"ExecuTorch could not load it (error {code:#x})")
    names = ["probabilities", "familiarity"]
    if boxes is not None:
        bridge.add_boxes(boxes.ctypes, boxes.shape[1])
        names += ["embedding", "scores", "offsets"]

    def infer() -> Outputs:
        if code := bridge.infer():
            raise RuntimeError(f"ExecuTorch could not run it on {pixels.shape} pixels (error {code:#x})")
        return {
            name: np.ctypeslib.as_array(bridge.output_values(index), (1, bridge.output_length(index)))
            for index, name in enumerate(names)
        }

    return infer


LOADERS: dict[str, Callable[..., Inference]] = {
    ".tflite": load_litert,
    ".onnx": load_onnxruntime,
    ".pte": load_executorch,
}


def main(model: str) -> None:
    inputs = [np.load(name) for name in ("pixels.npy", "boxes.npy") if Path(name).exists()]
    infer = LOADERS[Path(model).suffix](model, *inputs)
    syscall = ctypes.CDLL(None).syscall
    infer()
    syscall(MARKER)
    outputs = infer()
    syscall(MARKER)
    np.savez("outputs.npz", allow_pickle=False, **outputs)
    Path("maps").write_bytes(Path("/proc/self/maps").read_bytes())


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except Exception as error:
        sys.exit(" ".join(str(error).split()))  # the host reports the last line

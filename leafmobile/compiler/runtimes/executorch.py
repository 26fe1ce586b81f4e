"""A .pte in ExecuTorch."""

from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from executorch.exir._serialize._program import _get_extended_header
from executorch.exir.scalar_type import ScalarType
from executorch.exir.tensor import get_scalar_type
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch.runtime import Method, Runtime

from leafmobile.compiler.runtimes.runtime import Session
from leafmobile.compiler.signature import Signature, TensorSpec
from leafmobile.util.output import suppress_output

NAME = f"ExecuTorch {version('executorch')}"


def open_session(path: Path, threads: int) -> Session:
    content = _read_whole(path)

    @lru_cache(maxsize=1)
    def forward_on(_pool: object) -> Method:
        return _load_method(content, "forward")

    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        outputs = forward_on(_thread_pool(threads)).execute([torch.tensor(values) for values in inputs])
        return tuple(output.numpy() for output in outputs)

    return Session(_signature(forward_on(_thread_pool(threads)).metadata), run)


def read_text(path: Path, name: str) -> str:
    content = _read_whole(path)
    with suppress_output():
        return _load_method(content, Path(name).stem).execute([])[0]


def _signature(method: Any) -> Signature:
    """A .pte has no names for its tensors, so they are numbered."""

    def spec(name: str, tensor: Any) -> TensorSpec:
        dtype = str(get_scalar_type(ScalarType(tensor.dtype()))).removeprefix("torch.")
        return TensorSpec(name=name, shape=tensor.sizes(), dtype=dtype)

    return Signature(
        inputs=tuple(spec(f"input_{i}", method.input_tensor_meta(i)) for i in range(method.num_inputs())),
        outputs=tuple(spec(f"output_{i}", method.output_tensor_meta(i)) for i in range(method.num_outputs())),
    )


def _read_whole(path: Path) -> bytes:
    """On a file that is empty or cut off, ExecuTorch may abort the process."""
    content = path.read_bytes()
    header = _get_extended_header(content)
    if header is None or len(content) < header.segment_base_offset + header.segment_data_size:
        raise ValueError("it is cut off, or has no header")
    return content


def _load_method(content: bytes, name: str) -> Method:
    """The method reads from `content`, and ExecuTorch 1.5 keeps no reference to it: the caller must."""
    return Runtime.get().load_program(content).load_method(name)


@lru_cache(maxsize=1)
def _thread_pool(threads: int) -> object:
    """A token for the process's one pool. Resizing frees the old one, so its methods must be reloaded."""
    with suppress_output():
        _unsafe_reset_threadpool(threads)
    return object()

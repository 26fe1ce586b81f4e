"""ExecuTorch, delegated to XNNPACK."""

import json
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from executorch.exir._serialize._program import _get_extended_header
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch.runtime import Method, Runtime

from leafmobile.artifacts.card import Card, Precision
from leafmobile.compiler.backends.executorch.lowering import lower
from leafmobile.compiler.backends.executorch.program import serialise
from leafmobile.compiler.backends.target import Runner
from leafmobile.compiler.ir.graph import Graph
from leafmobile.util.output import suppress_output

RUNTIME = f"ExecuTorch {version('executorch')}"

CARD_METHOD, LABELS_METHOD = "card", "labels"


def write(graph: Graph, card: Card, precision: Precision, path: Path) -> None:
    texts = {CARD_METHOD: card.to_json(), LABELS_METHOD: json.dumps(card.labels, ensure_ascii=False)}
    path.write_bytes(serialise(graph, lower(graph), texts))


def open_runner(path: Path, threads: int) -> Runner:
    content = _read_whole(path)

    @lru_cache(maxsize=1)
    def forward_on(_pool: object) -> Method:
        return _load_method(content, "forward")

    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        outputs = forward_on(_thread_pool(threads)).execute([torch.tensor(values) for values in inputs])
        return tuple(output.numpy() for output in outputs)

    return run


def read_card(path: Path) -> str:
    content = _read_whole(path)
    with suppress_output():
        return _load_method(content, CARD_METHOD).execute([])[0]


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

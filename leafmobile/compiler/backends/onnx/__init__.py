"""ONNX, run by ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import onnxruntime

from leafmobile.artifacts.card import Card, Precision
from leafmobile.compiler.backends.target import Runner
from leafmobile.compiler.ir.graph import Graph

RUNTIME = f"ONNX Runtime {onnxruntime.__version__}"

CARD_KEY, LABELS_KEY = "card", "labels"


def write(graph: Graph, card: Card, precision: Precision, path: Path) -> None:
    # Imported here: predicting needs neither onnx nor onnxsim.
    from leafmobile.compiler.backends.onnx.lowering import lower

    metadata = {LABELS_KEY: json.dumps(card.labels, ensure_ascii=False), CARD_KEY: card.to_json()}
    path.write_bytes(lower(graph, precision).serialise(metadata))


def open_runner(path: Path, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = _open_session(path, options)
    names = [tensor.name for tensor in session.get_inputs()]

    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(session.run(None, dict(zip(names, inputs, strict=True))))

    return run


def read_card(path: Path) -> str:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return _open_session(path, options).get_modelmeta().custom_metadata_map[CARD_KEY]


def _open_session(path: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    # ORT_DISABLE_TELEMETRY comes too late for a program that imported onnxruntime before leafmobile.
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])

"""TFLite, run by LiteRT."""

import zipfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from leafmobile.artifacts.card import Card, Precision
from leafmobile.compiler.backends.target import Runner
from leafmobile.compiler.backends.tflite.lowering import lower
from leafmobile.compiler.backends.tflite.metadata import CARD_FILE, LABELS_FILE, describe
from leafmobile.compiler.ir.graph import Graph

RUNTIME = f"LiteRT {version('ai-edge-litert')}"


def write(graph: Graph, card: Card, precision: Precision, path: Path) -> None:
    path.write_bytes(lower(graph, precision).serialise(metadata=describe(graph, card)))
    with zipfile.ZipFile(path, "a") as archive:
        # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo(LABELS_FILE), "".join(f"{label}\n" for label in card.labels))
        archive.writestr(zipfile.ZipInfo(CARD_FILE), card.to_json())


def open_runner(path: Path, threads: int) -> Runner:
    interpreter = Interpreter(model_content=path.read_bytes(), num_threads=threads)
    interpreter.allocate_tensors()
    input_places = [tensor["index"] for tensor in interpreter.get_input_details()]
    output_places = [tensor["index"] for tensor in interpreter.get_output_details()]

    def run(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        for place, values in zip(input_places, inputs, strict=True):
            interpreter.set_tensor(place, values)
        interpreter.invoke()
        return tuple(map(interpreter.get_tensor, output_places))

    return run


def read_card(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(CARD_FILE)

"""ONNX."""

from pathlib import Path

from leafmobile.compiler.backends.backend import Metadata, Precision
from leafmobile.compiler.backends.onnx.lowering import lower
from leafmobile.compiler.ir.graph import Graph


def write(graph: Graph, metadata: Metadata, precision: Precision, path: Path) -> None:
    path.write_bytes(lower(graph, precision).serialise(metadata.texts))

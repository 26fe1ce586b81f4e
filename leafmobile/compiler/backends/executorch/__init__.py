"""ExecuTorch, delegated to XNNPACK."""

from pathlib import Path

from leafmobile.compiler.backends.backend import Metadata, Precision
from leafmobile.compiler.backends.executorch.lowering import lower
from leafmobile.compiler.backends.executorch.program import serialise
from leafmobile.compiler.ir.graph import Graph


def write(graph: Graph, metadata: Metadata, precision: Precision, path: Path) -> None:
    path.write_bytes(serialise(graph, lower(graph), metadata.texts))

"""An int8 graph in a safetensors file. It holds its own nodes, so it outlives changes in torch and timm."""

import json
from pathlib import Path

from pydantic import BaseModel

from leafmobile.compiler.ir.graph import Graph, Node
from leafmobile.compiler.ir.qparams import Grid
from leafmobile.util.errors import InputError
from leafmobile.util.tensor_files import read_tensors, write_tensors

FORMAT_VERSION = 1


class _Description(BaseModel):
    format_version: int
    size: int
    nodes: list[Node]
    zero_points: dict[str, int]
    boxes: int = 0


def save_graph(graph: Graph, path: Path) -> None:
    arrays = {f"scale/{name}": grid.scale for name, grid in graph.grids.items()}
    for name, values in graph.constants.items():
        arrays[f"constant/{name}"] = graph.grids[name].levels(values) if name in graph.grids else values
    zero_points = {name: grid.zero_point for name, grid in graph.grids.items()}
    description = _Description(
        format_version=FORMAT_VERSION,
        size=graph.size,
        nodes=graph.nodes,
        zero_points=zero_points,
        boxes=graph.boxes,
    )
    write_tensors(path, arrays, description.model_dump_json())


def load_graph(path: Path) -> Graph:
    arrays, text = read_tensors(path)
    try:
        if json.loads(text)["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer leafmobile. Upgrade leafmobile to open it.")
        stored = _Description.model_validate_json(text)
        grids = {name: Grid(arrays.pop(f"scale/{name}"), zero) for name, zero in stored.zero_points.items()}
    except (ValueError, KeyError) as error:
        raise InputError(f"{path} is damaged. Restore it from a copy, or train again.") from error
    constants = {name.removeprefix("constant/"): array for name, array in arrays.items()}
    constants |= {name: grids[name].values(constants[name]) for name in constants.keys() & grids.keys()}
    return Graph(stored.size, stored.nodes, constants, grids, stored.boxes)

"""Standard TFLite metadata (metadata_schema.fbs), which Android Studio and the Task libraries read.

ai-edge-litert has no writer for it. A table here maps the schema's field numbers to their values.
"""

import flatbuffers

from leafmobile.compiler.backends.backend import Metadata
from leafmobile.compiler.ir.graph import Graph

LABELS_FILE = "labels.txt"

Table = dict[int, "int | str | Table | list[Table]"]

_FEATURE_PROPERTIES, _IMAGE_PROPERTIES = 1, 2
_RGB = 1
_DESCRIPTIONS, _TENSOR_AXIS_LABELS = 1, 2


def associated_files(metadata: Metadata) -> dict[str, str]:
    labels = {LABELS_FILE: "".join(f"{label}\n" for label in metadata.labels)} if metadata.labels else {}
    return {**labels, **metadata.files}


def describe(graph: Graph, metadata: Metadata) -> bytes:
    def tensor(name: str) -> Table:
        is_labelled = metadata.labels and name == graph.outputs[0]
        return {
            0: name,
            1: metadata.tensor_descriptions.get(name, ""),
            3: {0: _IMAGE_PROPERTIES, 1: {0: _RGB}}
            if name in graph.images
            else {0: _FEATURE_PROPERTIES, 1: {}},
            6: [{0: LABELS_FILE, 2: _TENSOR_AXIS_LABELS}] if is_labelled else [],
        }

    model: Table = {
        0: metadata.name,
        1: metadata.description,
        3: [{2: list(map(tensor, graph.inputs)), 3: list(map(tensor, graph.outputs))}],  # subgraph_metadata
        6: [{0: name, 2: _DESCRIPTIONS} for name in metadata.files],
        7: "1.0.0",  # min_parser_version
    }
    builder = flatbuffers.Builder()
    builder.Finish(_pack(builder, model), file_identifier=b"M001")
    return bytes(builder.Output())


def _pack(builder: flatbuffers.Builder, value: str | Table | list[Table]) -> int:
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, list):
        items = [_pack(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    children = {slot: _pack(builder, field) for slot, field in value.items() if not isinstance(field, int)}
    builder.StartObject(max(value, default=-1) + 1)
    for slot, field in value.items():
        if isinstance(field, int):
            builder.PrependUint8Slot(slot, field, 0)
        else:
            builder.PrependUOffsetTRelativeSlot(slot, children[slot], 0)
    return builder.EndObject()

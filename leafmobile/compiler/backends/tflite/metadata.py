"""Standard TFLite metadata (metadata_schema.fbs), which Android Studio and the Task libraries read.

ai-edge-litert has no writer for it. A table here maps the schema's field numbers to their values.
"""

import flatbuffers

from leafmobile.artifacts.card import Card
from leafmobile.compiler.backends.target import DESCRIPTIONS
from leafmobile.compiler.ir.graph import INPUT, Graph

LABELS_FILE, CARD_FILE = "labels.txt", "card.json"

Table = dict[int, "int | str | Table | list[Table]"]

_FEATURE_PROPERTIES, _IMAGE_PROPERTIES = 1, 2
_RGB = 1
_DESCRIPTIONS, _TENSOR_AXIS_LABELS = 1, 2


def describe(graph: Graph, card: Card) -> bytes:
    probabilities, *others = graph.outputs
    image_content: Table = {0: _IMAGE_PROPERTIES, 1: {0: _RGB}}
    feature_content: Table = {0: _FEATURE_PROPERTIES, 1: {}}
    labels = _file(LABELS_FILE, "The classes, in order.", _TENSOR_AXIS_LABELS)
    inputs = [_tensor(INPUT, "The whole photo, upright and stretched, from 0 to 255.", image_content)]
    inputs += [_tensor(name, DESCRIPTIONS[name], feature_content) for name in graph.float_inputs]
    outputs = [
        _tensor(probabilities, "One per class.", feature_content, labels),
        *(_tensor(name, DESCRIPTIONS[name], feature_content) for name in others),
    ]
    model: Table = {
        0: card.architecture,
        1: f"A plant-disease {'detector' if graph.boxes else 'classifier'} exported by leafmobile.",
        3: [{2: inputs, 3: outputs}],  # subgraph_metadata
        6: [_file(CARD_FILE, "Thresholds, measured figures and credits.", _DESCRIPTIONS)],
        7: "1.0.0",  # min_parser_version
    }
    builder = flatbuffers.Builder()
    builder.Finish(_pack(builder, model), file_identifier=b"M001")
    return bytes(builder.Output())


def _tensor(name: str, description: str, content: Table, *files: Table) -> Table:
    return {0: name, 1: description, 3: content, 6: list(files)}


def _file(name: str, description: str, kind: int) -> Table:
    return {0: name, 1: description, 2: kind}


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

"""COCO: one JSON file, or one for each split, of photos, categories and boxes."""

import json
from pathlib import Path
from typing import Any

from leafmobile.data.dataset import Box
from leafmobile.data.layouts.boxes import scaled_box, turned_upright
from leafmobile.data.layouts.tree import Entry, Tree
from leafmobile.util.errors import InputError
from leafmobile.util.text import read_text


def read(tree: Tree) -> list[Entry]:
    entries = []
    for file in filter(_is_coco, tree.files(".json")):
        try:
            entries += _entries(tree, file, json.loads(read_text(file)))
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{file} is not a valid COCO file: {cause}. Export it again.") from error
    return entries


def _is_coco(file: Path) -> bool:
    # By its words, not by parsing it: a damaged file must be reported, not taken for some other JSON.
    content = file.read_bytes()
    return sum(word in content for word in (b'"file_name"', b'"annotations"', b'"categories"')) >= 2


def _entries(tree: Tree, file: Path, coco: dict[str, Any]) -> list[Entry]:
    names, images = _by_id(coco, "categories"), _by_id(coco, "images")
    boxes: dict[str, list[Box]] = {key: [] for key in images}
    for annotation in coco.get("annotations", []):  # a competition's test split has none
        key, category = str(annotation["image_id"]), str(annotation["category_id"])
        if key not in images or category not in names:
            raise ValueError(
                f"a box refers to image {key} and category {category}, which are not both listed"
            )
        name = names[category]["name"]
        x, y, width, height = map(float, annotation["bbox"])
        edges = [x, y, x + width, y + height]
        boxes[key].append(scaled_box("" if name is None else str(name), edges, _size(images[key])))
    split = tree.label_file_split(file)
    entries = []
    for key, image in images.items():
        photo = tree.locate(str(image["file_name"]), file, split)
        upright = boxes[key] and turned_upright(boxes[key], _size(image), photo)
        entries.append(Entry.from_boxes(photo, upright, split))
    return entries


def _size(image: dict[str, Any]) -> tuple[float, float]:
    return float(image["width"]), float(image["height"])


def _by_id(coco: dict[str, Any], section: str) -> dict[str, dict[str, Any]]:
    items: dict[str, dict[str, Any]] = {}
    for item in coco[section]:
        if items.setdefault(str(item["id"]), item) != item:
            raise ValueError(f"two {section} have the id {item['id']}")
    return items

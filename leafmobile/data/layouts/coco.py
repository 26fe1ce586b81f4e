"""COCO: JSON files of photos, categories and boxes: one in all, for each split or for each photo."""

from pathlib import Path
from typing import Any

from leafmobile.data.dataset import Box
from leafmobile.data.layouts.boxes import scaled_box, turned_upright
from leafmobile.data.layouts.source import Entry
from leafmobile.data.layouts.tree import Tree


def read(tree: Tree, file: Path, coco: dict[str, Any]) -> list[Entry]:
    names, images = _by_id(coco, "categories"), _by_id(coco, "images")
    boxes: dict[str, list[Box]] = {key: [] for key in images}
    tags: dict[str, tuple[str, ...]] = dict.fromkeys(images, ())
    for annotation in coco.get("annotations", []):  # a competition's test split has none
        key, category = str(annotation["image_id"]), str(annotation["category_id"])
        if key not in images or category not in names:
            raise ValueError(
                f"a box refers to image {key} and category {category}, which are not both listed"
            )
        name = "" if names[category]["name"] is None else str(names[category]["name"])
        if not annotation.get("bbox"):  # iNaturalist's sets give a class to the whole photo
            tags[key] += (name,)
            continue
        x, y, width, height = map(float, annotation["bbox"])
        edges = [x, y, x + width, y + height]
        boxes[key].append(scaled_box(name, edges, _size(images[key])))
    split = tree.label_file_split(file)
    entries = []
    for key, image in images.items():
        photo = tree.locate(str(image["file_name"]), file, split)
        upright = boxes[key] and turned_upright(boxes[key], _size(image), photo)
        entries.append(Entry.from_boxes(photo, upright, split, tags[key]))
    return entries


def _size(image: dict[str, Any]) -> tuple[float, float]:
    return float(image["width"]), float(image["height"])


def _by_id(coco: dict[str, Any], section: str) -> dict[str, dict[str, Any]]:
    items: dict[str, dict[str, Any]] = {}
    for item in coco[section]:
        if items.setdefault(str(item["id"]), item) != item:
            raise ValueError(f"two {section} have the id {item['id']}")
    return items

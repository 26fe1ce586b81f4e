"""Pascal VOC: an XML file of boxes for each photo."""

from pathlib import Path
from xml.etree.ElementTree import Element

from leafmobile.data.layouts.boxes import scaled_box, turned_upright
from leafmobile.data.layouts.source import Entry
from leafmobile.data.layouts.tree import Tree
from leafmobile.data.photos import UnreadablePhotoError, stored_size


def read(tree: Tree, file: Path, annotation: Element) -> list[Entry]:
    # The file's own name comes first, because <filename> goes stale when photos are renamed.
    name = file.stem if tree.matches(file.stem) else _text(annotation, "filename") or file.stem
    photo = tree.photo_beside(file) or tree.locate(name, file, tree.folder_split(file))
    objects = annotation.findall("{*}object")
    labels = [_text(item, "name") for item in objects]
    try:
        size = _size(annotation, photo)
    except UnreadablePhotoError:
        return [Entry(photo, tuple(labels))]  # to be reported with the other unreadable photos
    edges = [[_edge(item, tag) for tag in ("xmin", "ymin", "xmax", "ymax")] for item in objects]
    boxes = [scaled_box(*box, size) for box in zip(labels, edges, strict=True)]
    return [Entry.from_boxes(photo, turned_upright(boxes, size, photo))]


def _size(annotation: Element, photo: Path) -> tuple[float, float]:
    width, height = (float(_text(annotation, "size", side) or 0) for side in ("width", "height"))
    # labelImg sometimes writes a size of 0.
    return (width, height) if width and height else stored_size(photo)


def _edge(item: Element, tag: str) -> float:
    if text := _text(item, "bndbox", tag):
        return float(text)
    raise ValueError(f"an object has no <{tag}>")


def _text(element: Element, *tags: str) -> str:
    return element.findtext("/".join("{*}" + tag for tag in tags), "").strip()

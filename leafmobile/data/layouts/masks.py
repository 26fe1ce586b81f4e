"""A mask for each photo, under its name in a folder `masks`: 0 is the ground, 1 the leaf and 2 a lesion."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from leafmobile.data.layouts.boxes import scaled_box, turned_upright
from leafmobile.data.layouts.source import Entry, Evidence, Source
from leafmobile.data.layouts.tree import CONTAINERS, Tree
from leafmobile.util.errors import InputError, first_line
from leafmobile.util.text import folded

FOLDER = "masks"
LESION, LESION_LABEL = 2, "lesion"
_FORMAT = "Save masks as grey or palette PNGs, with 0 for the ground, 1 for the leaf and 2 for a lesion."


def take_out(tree: Tree) -> dict[Path, Path]:
    """Each photo's mask. If any photo has one, the masks are taken out of `tree.photos`."""
    masks = {file for file in tree.photos if FOLDER in map(folded, tree.folders(file))}
    if not masks:
        return {}
    by_location = {_location(tree, mask): mask for mask in sorted(masks)}
    photos = [photo for photo in tree.photos if photo not in masks]
    pairs = {photo: by_location[key] for photo in photos if (key := _location(tree, photo)) in by_location}
    if pairs:
        tree.photos = photos
    return pairs


def unread(pairs: dict[Path, Path]) -> Source:
    """Which photos the masks cover. Decoding them is slow, and can wait until they are chosen."""
    return Source(FOLDER, "masks", [Entry(photo, (LESION_LABEL,)) for photo in pairs], form=Evidence.MASKS)


def read(root: Path, pairs: dict[Path, Path]) -> Source:
    """A box for each 8-connected lesion of at least 8 pixels."""
    entries = [_entry(photo, mask) for photo, mask in pairs.items()]
    if not any(entry.boxes for entry in entries):
        raise InputError(f"No mask in {root} has a lesion. {_FORMAT}")
    return replace(unread(pairs), entries=entries)


def _location(tree: Tree, file: Path) -> tuple[str, ...]:
    names = (name for name in map(folded, tree.folders(file)) if name not in (*CONTAINERS, FOLDER))
    return (*names, folded(file.stem))


def _entry(photo: Path, mask: Path) -> Entry:
    from leafmobile.imaging.lesions.masks import lesion_boxes  # imports OpenCV

    try:
        with Image.open(mask, formats=["PNG", "BMP", "TIFF"]) as image:
            levels = np.asarray(image)
    except Exception as error:  # Pillow's decoders raise many types for a damaged file.
        raise InputError(f"Cannot read the mask {mask} ({first_line(error)}). {_FORMAT}") from error
    if levels.ndim != 2 or levels.max() > LESION:
        found = "colours" if levels.ndim != 2 else f"the value {levels.max()}"
        raise InputError(f"The mask {mask} holds {found}. {_FORMAT}")
    size = levels.shape[1], levels.shape[0]
    boxes = [scaled_box(LESION_LABEL, edges, size) for edges in lesion_boxes(levels == LESION).tolist()]
    return Entry.from_boxes(photo, turned_upright(boxes, size, photo))

"""Heat maps drawn over their photos."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from leafmobile.data.photos import open_photo
from leafmobile.evaluation.heat_maps import heat_map
from leafmobile.imaging.pixels import fit_to_input, visible_box
from leafmobile.inference.model import Model
from leafmobile.report.boxes import with_boxes
from leafmobile.report.destination import write_new_file
from leafmobile.report.jpeg import bare_jpeg
from leafmobile.util.errors import InputError
from leafmobile.util.wording import some

HEAT_MAP_FOLDER = Path("leafmobile-heat-maps")

_LONGEST_SIDE = 1600
_OPACITY = 0.45


class Explained(NamedTuple):
    """Two JPEGs of one size."""

    photo: bytes
    overlay: bytes
    method: str


def explain(model: Model, photo: str | Path, label: str, out: str | Path = HEAT_MAP_FOLDER) -> Path:
    """Draw what speaks for `label` over the photo, into a new file in the folder `out`."""
    if label not in model.card.labels:
        raise InputError(f"The model has no class '{label}'. Choose from {some(model.card.labels)}.")
    overlay = draw_heat_map(model, Path(photo), label, _LONGEST_SIDE).overlay
    return write_new_file(Path(out), f"{Path(photo).stem}-heat-map", ".jpg", overlay)


def draw_heat_map(model: Model, photo: Path, label: str, longest_side: int) -> Explained:
    image = open_photo(photo)
    pixels = fit_to_input(image, model.card.preprocessing)
    image.thumbnail((longest_side, longest_side))
    if "heat maps" not in model.task.FEATURES:  # its boxes are its explanation
        return Explained(bare_jpeg(image), bare_jpeg(with_boxes(image, model.examine(pixels)[1])), "boxes")
    heat, method = heat_map(model, pixels, label)
    left, top, right, bottom = map(round, visible_box(image.size, model.card.preprocessing))
    seen = image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    levels = cv2.resize(heat, seen.size, interpolation=cv2.INTER_CUBIC).clip(0, 1)
    colours = cv2.applyColorMap((255 * levels).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
    overlay = image.copy()
    overlay.paste(Image.blend(seen, Image.fromarray(colours), _OPACITY), (left, top))
    return Explained(bare_jpeg(image), bare_jpeg(overlay), method)

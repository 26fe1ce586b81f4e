"""The contact sheet: one HTML page that shows each class, and the copies side by side."""

import base64
import io
import random
from collections import defaultdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import mkdtemp

import jinja2

from leafmobile.data.audit import Audit
from leafmobile.data.photos import open_photo
from leafmobile.util.errors import InputError
from leafmobile.util.files import require_ours, write_file

_PER_CLASS = 8
_MOST_PHOTOS = 1000
_MOST_PAIRS = 40
_THUMBNAIL = (160, 160)
_OPENING = r"(?s)<!doctype html>.*: contact sheet</title>"


def write_contact_sheet(audit: Audit, destination: Path | None = None) -> Path:
    """By default in a new temporary folder, since the working folder may be the data set itself."""
    if destination:
        check_destination(destination)
    by_class = defaultdict(list)
    for photo in audit.dataset.photos:
        by_class[photo.label].append(photo)
    per_class = max(1, min(_PER_CLASS, _MOST_PHOTOS // max(1, len(by_class))))
    samples = {
        label: random.Random(0).sample(photos, min(per_class, len(photos)))
        for label, photos in sorted(by_class.items())
    }
    template = files(__package__).joinpath("sheet.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        audit=audit, samples=samples, most_pairs=_MOST_PAIRS, thumbnail=cache(_thumbnail)
    )
    destination = destination or Path(mkdtemp(prefix="leafmobile-"), "contact-sheet.html")
    write_file(destination, page.encode(errors="replace"))  # a file's name need not be valid Unicode
    return destination


def check_destination(destination: Path) -> None:
    if destination.suffix.lower() != ".html":
        raise InputError(f"The contact sheet is a web page, so {destination} must end in .html.")
    require_ours(destination, _OPENING, "--sheet")


def _thumbnail(path: Path) -> str:
    image = open_photo(path)
    image.thumbnail(_THUMBNAIL)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG")
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()

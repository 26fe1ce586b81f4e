"""The decisions made in `data review`: a CSV beside the labels, which every reading of the set honours."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

from leafmobile.data.archives import folder_of, is_archive
from leafmobile.data.class_map import full_path
from leafmobile.data.dataset import Dataset, Photo
from leafmobile.data.layouts.sheets import read_sheets
from leafmobile.data.names import class_key, spelling_of
from leafmobile.data.provenance import content_hash
from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file
from leafmobile.util.progress import note
from leafmobile.util.text import folded, inert, printable
from leafmobile.util.wording import counted, some

FILE_NAME = "leafmobile-corrections.csv"


@dataclass(frozen=True)
class Correction:
    file: str
    """The photo's path from the folder of the corrections, or inside the zip."""
    label: str
    """Empty to leave the photo out. The same as `was` where the label was found right."""
    was: str
    hash: str
    """Tells the photo after a move, and tells a new photo of the same name from it."""


def is_corrections_file(file: Path) -> bool:
    return file.name.lower().endswith(FILE_NAME)


def corrections_file(root: Path) -> Path:
    """Where a review of the folder, zip or label file `root` keeps its decisions."""
    if is_archive(root):
        return root.with_name(f"{root.name}.{FILE_NAME}")
    return folder_of(root) / FILE_NAME


def read_corrections(file: Path) -> list[Correction]:
    """Also as a spreadsheet saves the file again."""
    rows = [row for row in read_sheets(file)[0].rows if any(row.cells)] if file.is_file() else []
    headings = [field.name for field in fields(Correction)]
    for index, top in enumerate(rows):
        if set(headings) <= set(found := list(map(folded, top.cells))):
            columns = list(map(found.index, headings))
            return [Correction(*(row[column] for column in columns)) for row in rows[index + 1 :]]
    if rows:
        raise InputError(f"{file} lacks one of the columns {', '.join(headings)}. Restore it, or delete it.")
    return []


def write_corrections(file: Path, corrections: Iterable[Correction]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(Correction))
    writer.writerows(map(inert, vars(correction).values()) for correction in corrections)
    write_file(file, text.getvalue().encode("utf-8-sig"))


def hash_of(photo: Photo) -> str:
    """With a letter in front, or a spreadsheet would round a hash that looks like a number."""
    return f"h{content_hash(photo)}"


def matched(
    photos: Iterable[Photo], folder: Path, corrections: Iterable[Correction]
) -> dict[Path, Correction]:
    """The corrections that still hold: the photo is the same, and so is its own label."""
    by_name, folder = defaultdict(list), full_path(folder)
    for photo in photos:
        by_name[folded(printable(photo.path.name))].append(photo)
    found = {}
    for correction in corrections:
        written = folder / correction.file
        namesakes = by_name.get(folded(written.name), [])
        # Where nothing lies at the recorded path, the photo may have been moved.
        in_place = [photo for photo in namesakes if full_path(photo.path) == written]
        for photo in in_place or ([] if written.exists() else namesakes):
            if class_key(photo.label) == class_key(correction.was) and correction.hash in (
                "",
                hash_of(photo),
            ):
                found[photo.path] = correction
    return found


def corrected(dataset: Dataset, below: Iterable[Path]) -> Dataset:
    """With the decisions from reviews of the set, of a folder above it, and of those files `below` it."""
    photos = dataset.photos + dataset.mixed + dataset.unlabelled
    labels: dict[Path, str] = {}
    folder = folder_of(dataset.root)
    for file, base in _files(dataset.root, folder, below):
        found = matched(photos, base, corrections := read_corrections(file))
        changes = [each for each in found.values() if not each.label or each.label != each.was]
        removed = sum(not each.label for each in changes)
        if changes:
            done = f"{counted(len(changes) - removed, 'label')} set, {counted(removed)} left out"
            note(f"Corrections from {file}: {done}.")
        if base == folder and (stale := [each.file for each in set(corrections) - set(found.values())]):
            note(f"Ignoring corrections of photos since removed or relabelled: {some(sorted(stale))}.")
        labels |= {path: correction.label for path, correction in found.items()}
    return _relabelled(dataset, labels) if labels else dataset


def _files(root: Path, folder: Path, below: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each with the folder that its paths start from. Later ones overrule earlier ones."""
    above = [] if is_archive(root) else [parent / FILE_NAME for parent in reversed(full_path(folder).parents)]
    inside = [file for file in below if file.name == FILE_NAME and file != corrections_file(root)]
    yield from ((file, file.parent) for file in [*filter(Path.is_file, above), *inside])
    yield corrections_file(root), folder


def _relabelled(dataset: Dataset, labels: dict[Path, str]) -> Dataset:
    spelling = {class_key(name): name for name in dataset.classes}
    result = replace(dataset, photos=[], mixed=[], unlabelled=[])
    for photo in sorted(dataset.photos + dataset.mixed + dataset.unlabelled, key=Photo.order):
        if (label := labels.get(photo.path)) is not None:
            if not class_key(label):
                continue
            label = spelling.setdefault(class_key(label), spelling_of(label))
            boxes = [replace(box, label=label) if box.label == photo.label else box for box in photo.boxes]
            photo = replace(photo, boxes=tuple(boxes)).showing([label])
        (result.mixed if photo.mix else result.photos if photo.label else result.unlabelled).append(photo)
    return result

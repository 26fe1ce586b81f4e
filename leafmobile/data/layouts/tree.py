"""What every layout's reader starts from, the files under a root, and what it gives back."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from leafmobile.data.dataset import Box, Split
from leafmobile.data.listing import find_files
from leafmobile.data.photos import is_photo
from leafmobile.util.errors import InputError
from leafmobile.util.text import folded

_SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SPLIT_AFFIX = re.compile(r"^images[ _-]|[ _-]?(set|data|images|imgs|\d{4})$")
CONTAINERS = {"images", "imgs", "photos", "jpegimages", "labels", "annotations"}
"""Folders named for the kind of file in them, which say nothing of class or split."""


@dataclass(frozen=True)
class Entry:
    """One thing that a layout says of a photo. A photo may have several."""

    path: Path
    classes: tuple[str, ...]
    split: Split | None = None
    boxes: tuple[Box, ...] = ()
    inspected: bool = False

    @classmethod
    def from_boxes(cls, path: Path, boxes: list[Box], split: Split | None = None) -> "Entry":
        return cls(path, tuple(box.label for box in boxes), split, tuple(boxes), inspected=True)


def split_named(name: str) -> Split | None:
    """The split that a name such as `Valid`, `train_images` or `val2017` stands for."""
    return _SPLIT_NAMES.get(_SPLIT_AFFIX.sub("", folded(name)))


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        files = find_files(root)
        self.photos = [file for file in files if is_photo(file)]
        self._others = [file for file in files if not is_photo(file)]

    def files(self, *suffixes: str) -> list[Path]:
        return [file for file in self._others if file.suffix.lower() in suffixes]

    def folders(self, file: Path) -> tuple[str, ...]:
        """The names of the folders between the root and a file."""
        return file.parts[len(self.root.parts) : -1]

    def folder_split(self, file: Path) -> Split | None:
        return next(filter(None, map(split_named, reversed(self.folders(file)))), None)

    def label_file_split(self, file: Path) -> Split | None:
        """From a name such as `instances_val2017.json`, or else from the file's folder."""
        named = set(map(split_named, re.split(r"[\W_]+", file.stem))) - {None}
        return named.pop() if len(named) == 1 else self.folder_split(file)

    def photo_beside(self, label_file: Path) -> Path | None:
        """The photo of the same name in the same folder, or in `images/` for a file in `labels/`."""
        return self._by_place.get(self._place(label_file))

    def matches(self, written: str) -> list[Path]:
        """The photos that a name or path could mean, with or without its extension."""
        parts = [part for part in re.split(r"[/\\]", folded(written)) if part not in ("", ".", "..")]
        # Paths from another computer begin differently, but `rust/1.jpg` never means `healthy/1.jpg`.
        shortest = 2 if len(parts) > 1 and parts[-2] in self._photo_folders else 1
        endings = ("/".join(parts[-length:]) for length in range(len(parts), shortest - 1, -1))
        return next(filter(None, map(self._by_ending.get, endings)), [])

    def locate(self, written: str, source: Path, split: Split | None) -> Path:
        """The photo that the label file `source` means, or where it would lie if it is missing."""
        found = self.matches(written)
        if len(found) > 1:
            found = [path for path in found if path.is_relative_to(source.parent)] or found
            found = [path for path in found if self.folder_split(path) == split] or found
        if len(found) > 1:
            raise InputError(
                f"{source} names '{written}', which could be {found[0]} or {found[1]}. "
                "Write each photo's folder and extension with its name."
            )
        return found[0] if found else source.parent / written

    def _place(self, file: Path) -> tuple[str, ...]:
        folders = (name for name in map(folded, self.folders(file)) if name not in CONTAINERS)
        return (*folders, folded(file.stem))

    @cached_property
    def _by_place(self) -> dict[tuple[str, ...], Path]:
        return {self._place(photo): photo for photo in self.photos}

    @cached_property
    def _photo_folders(self) -> set[str]:
        return {folded(folders[-1]) for folders in set(map(self.folders, self.photos)) if folders}

    @cached_property
    def _by_ending(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for photo in self.photos:
            folders = [folded(name) for name in self.folders(photo)]
            for start in range(len(folders) + 1):
                for name in (photo.name, photo.stem):
                    index["/".join([*folders[start:], folded(name)])].append(photo)
        return dict(index)

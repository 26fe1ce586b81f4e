"""The decisions of a review. The corrections file is their only store."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock

from leafmobile.data.dataset import Photo
from leafmobile.data.layouts.corrections import (
    Correction,
    hash_of,
    matched,
    read_corrections,
    write_corrections,
)
from leafmobile.data.names import class_key, spelling_of
from leafmobile.util.errors import InputError
from leafmobile.util.text import printable


class Decisions:
    def __init__(self, file: Path, folder: Path, photos: Sequence[Photo]) -> None:
        """`folder` is where the paths in the file start."""
        self.file = file
        self._folder = folder
        self._photos = photos
        self._lock = Lock()
        self._made: dict[Path, Correction] = {}
        self._foreign: list[Correction] = []
        self._load()

    def labels(self) -> dict[Path, str]:
        """Each decided photo's label, oldest decision first. An empty one leaves the photo out."""
        with self._lock:
            self._follow_file()
            return {path: correction.label for path, correction in self._made.items()}

    def record(self, labels: Mapping[Photo, str | None]) -> None:
        """None takes a decision back. Where the file cannot be written, nothing changes."""
        if wrong := [label for label in labels.values() if label and not class_key(label)]:
            raise InputError(f"'{wrong[0]}' is read as no label. Give the class another name.")
        with self._lock:
            self._follow_file()
            made = dict(self._made)
            for photo, label in labels.items():
                earlier = made.pop(photo.path, None)
                if label is not None:
                    added = earlier.added if earlier else ()
                    made[photo.path] = Correction(
                        self.name(photo), spelling_of(label), photo.label, hash_of(photo), added
                    )
            write_corrections(self.file, [*self._foreign, *made.values()])
            self._made, self._version = made, self._file_version()

    def name(self, photo: Photo) -> str:
        """Its path from the data's folder."""
        start = self._folder.parts
        return printable(
            "/".join(photo.path.parts[len(start) :])
            if photo.path.parts[: len(start)] == start
            else str(photo.path)
        )

    def _load(self) -> None:
        self._version = self._file_version()
        corrections = read_corrections(self.file)
        self._made = matched(self._photos, self._folder, corrections)
        # Rows about photos that are not here now are kept, since the photos may come back.
        ours = set(self._made.values())
        self._foreign = [correction for correction in corrections if correction not in ours]

    def _follow_file(self) -> None:
        """A spreadsheet or a second review may have changed it."""
        if self._file_version() != self._version:
            self._load()

    def _file_version(self) -> tuple[int, int] | None:
        return (self.file.stat().st_mtime_ns, self.file.stat().st_size) if self.file.exists() else None

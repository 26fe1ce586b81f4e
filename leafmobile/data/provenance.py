"""Which photos a run used for what, so that no later check mistakes training photos for unseen ones."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

from leafmobile.data.archives import is_archive, lasting_path, path_on_disk
from leafmobile.data.copies import Fingerprint, look_hashes
from leafmobile.data.dataset import Box, Dataset, Photo, Split
from leafmobile.data.places import Finder, concealed
from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file

SAMPLE_SIZE = 32
_LOOK = re.compile("[0-9a-f]{64}")


def content_hash(photo: Photo) -> str:
    """Recognises a photo after it is moved, renamed or relabelled. Empty if the file cannot be read."""
    try:
        with photo.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return ""


def on_disk(photo: Photo) -> Photo:
    """A recorded photo with a path that can be opened, unpacking its zip if it lay in one."""
    return replace(photo, path=path_on_disk(photo.path), mask=photo.mask and path_on_disk(photo.mask))


def _recorded(photo: Photo) -> Photo:
    path, mask = lasting_path(photo.path.resolve()), photo.mask and lasting_path(photo.mask.resolve())
    return Photo(path, photo.label, photo.split, photo.boxes, source=photo.source, mask=mask)


def _photo_in(row: dict[str, Any], finder: Finder) -> Photo:
    boxes = tuple(Box(label, *map(float, edges)) for label, *edges in row.get("boxes", ()))
    mask = finder.path(row["mask"]) if "mask" in row else None
    return Photo(finder.path(row["path"]), row["label"], row["split"], boxes, mask=mask)


@dataclass(frozen=True)
class Provenance:
    photos: list[tuple[Photo, str]]
    """Each where it lay during training, with its content hash."""
    roots: tuple[Path, ...] = field(default=(), compare=False)
    """The data sets' folders or zips, above which the file names no folder."""
    looks: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The `look_hashes` of the training photos, by content hash. Releases before 0.6.0 kept none."""
    inherited: list[tuple[Photo, str]] = field(default_factory=list)
    """Further photos, which its teacher or the run of its first weights had trained on."""

    @classmethod
    def of(cls, dataset: Dataset, fingerprints: Mapping[Path, Fingerprint] = {}) -> Self:
        roots = tuple(root.resolve() for root in (dataset.root, *dataset.further_roots))
        photos = [(each, content_hash(each)) for each in dataset.photos]
        learnt = {
            hashed: fingerprints[photo.path]
            for photo, hashed in photos
            if photo.split == "train" and photo.path in fingerprints
        }
        looks = dict(zip(learnt, look_hashes(list(learnt.values())), strict=True))
        return cls([(_recorded(photo), hashed) for photo, hashed in photos], roots, looks)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored, finder = json.loads(path.read_bytes()), Finder(path.parent)
            lists = stored["photos"], stored.get("inherited", [])
            photos, inherited = ([(_photo_in(row, finder), row["hash"]) for row in rows] for rows in lists)
            looks = {
                row["hash"]: row["look"] for row in chain(*lists) if _LOOK.fullmatch(row.get("look", ""))
            }
            return cls(photos, tuple(finder.roots.values()), looks, inherited)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path} is damaged. Restore it from a copy, or delete it.") from error

    def write(self, path: Path) -> None:
        @cache
        def root_of(folder: Path) -> Path:
            around = (folder, *folder.parents)
            return next((each for each in around if each in self.roots or is_archive(each)), folder)

        def written(file: Path) -> str:
            return concealed(file, root_of(file.parent))

        def rows(photos: list[tuple[Photo, str]]) -> list[dict[str, Any]]:
            return [
                {"path": written(photo.path), "label": photo.label, "split": photo.split, "hash": hashed}
                | ({"look": self.looks[hashed]} if hashed in self.looks else {})
                | ({"boxes": list(map(astuple, photo.boxes))} if photo.boxes else {})
                | ({"mask": written(photo.mask)} if photo.mask else {})
                for photo, hashed in photos
            ]

        write_file(
            path, json.dumps({"photos": rows(self.photos), "inherited": rows(self.inherited)}, indent=0)
        )

    @property
    def learnt(self) -> list[tuple[Photo, str]]:
        """The photos on which a score would be too good."""
        return [each for each in self.photos if each[0].split == "train"] + self.inherited

    def learnt_hashes(self) -> set[str]:
        return {hashed for _, hashed in self.learnt}

    def inheriting(self, earlier: "Provenance") -> Self:
        known = self.learnt_hashes()
        further = [
            (Photo(photo.path, "", "train"), hashed)
            for photo, hashed in earlier.learnt
            if hashed not in known
        ]
        return replace(
            self,
            roots=(*self.roots, *earlier.roots),
            looks={**earlier.looks, **self.looks},
            inherited=self.inherited + further,
        )

    def contents(self) -> list[tuple[str, str, Split | None]]:
        """All but the paths."""
        return [(hashed, photo.label, photo.split) for photo, hashed in self.photos]

    def hashes(self, split: Split) -> set[str]:
        return {hashed for photo, hashed in self.photos if photo.split == split}

    def training_sample(self) -> list[str]:
        """A few hashes of each set for the card, by which a file away from its run still knows them."""
        by_source = defaultdict(set)
        own = [(photo, hashed) for photo, hashed in self.photos if photo.split == "train"]
        for photo, hashed in [each for each in own if each[0].label] or own:
            by_source[photo.source].add(hashed)
        return [hashed for hashes in by_source.values() for hashed in sorted(hashes)[:SAMPLE_SIZE]]

    def still_there(self, split: Split) -> list[Photo]:
        listed = [(on_disk(photo), hashed) for photo, hashed in self.photos if photo.split == split]
        return [photo for photo, hashed in listed if content_hash(photo) == hashed]

    def relocated(self, candidates: Callable[[], Iterable[Path]]) -> Self:
        """With each photo that is not where it was at the path of a candidate that has its bytes."""
        gone = {hashed for photo, hashed in self.photos if not on_disk(photo).path.is_file()}
        found = {content_hash(Photo(path, "")): path for path in candidates()} if gone else {}
        places = {hashed: lasting_path(found[hashed].resolve()) for hashed in gone & found.keys()}
        moved = [
            (replace(photo, path=places.get(hashed, photo.path)), hashed) for photo, hashed in self.photos
        ]
        return replace(self, photos=moved)

    def earlier_splits(self, photos: Iterable[Photo]) -> list[Split | None]:
        """The split that each photo had in this run, known by its bytes or, after an edit, by its path."""
        # Of equal files in several splits the last row wins, so training counts.
        rows = self.photos + self.learnt
        by_hash = {hashed: photo.split for photo, hashed in rows}
        by_path = {photo.path: photo.split for photo, _ in rows}
        return [
            by_hash.get(content_hash(photo)) or by_path.get(lasting_path(photo.path.resolve()))
            for photo in photos
        ]

    def apply_to(self, dataset: Dataset) -> Dataset:
        """Give the photos that the run knew the split that they had in it."""
        unclaimed: dict[str, list[Split | None]] = defaultdict(list)
        for photo, hashed in self.photos:
            unclaimed[hashed].append(photo.split)
        photos = []
        # Held-out photos claim their records first. A further copy of one then counts as training data.
        for photo in sorted(dataset.photos, key=lambda photo: photo.split not in ("val", "test")):
            splits = unclaimed.get(content_hash(photo))
            if splits is not None and photo.split in splits:
                splits.remove(photo.split)
            elif splits is not None:
                photo = replace(photo, split=splits.pop() if splits else "train")
            photos.append(photo)
        return replace(dataset, photos=photos)

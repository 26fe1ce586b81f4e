"""Which of the user's photos calibrate an imported model, and which judge it."""

from collections.abc import Sequence
from dataclasses import replace

from leafmobile.data.dataset import Dataset, Photo, Split
from leafmobile.data.examples import class_indices
from leafmobile.data.labels import UNKNOWN_CLASS
from leafmobile.data.provenance import content_hash
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.wording import some


def with_known_labels(dataset: Dataset, labels: Sequence[str]) -> list[Photo]:
    """The labelled photos as the model spells their classes, or where there are none, all photos."""
    if not dataset.photos:
        return [replace(photo, label="") for photo in dataset.unlabelled + dataset.mixed]
    targets = class_indices(dataset.photos, labels)
    pairs = list(zip(dataset.photos, targets, strict=True))
    unknown = sorted({photo.label for photo, target in pairs if target == UNKNOWN_CLASS})
    # As many classes as outputs are likely the same ones, spelt otherwise, and must not go unchecked.
    if len(unknown) == len(dataset.labels) != len(labels):
        note(f"None of the classes {some(unknown)} is among the labels, so the photos count as unlabelled.")
        return [replace(photo, label="") for photo in dataset.photos]
    if unknown:
        raise InputError(
            f"The labels lack {some(unknown)} of {dataset.place}; they are {some(labels)}. "
            "Name the classes alike, or leave those photos out."
        )
    return [replace(photo, label=labels[target]) for photo, target in pairs]


def split_for_import(photos: Sequence[Photo]) -> list[Photo]:
    """`train` photos calibrate, `val` photos judge, and `test` photos are left alone.

    The model has probably learnt a given `train` split, so those photos never judge it if there are others.
    """
    given = {photo.split for photo in photos}
    if "val" in given and given & {"train", None}:
        return [replace(photo, split=photo.split or "train") for photo in photos]
    if "train" in given and "test" in given:
        note("There are no validation photos, so half of the test photos take their place.")
        return _halved(photos, "test", "test")
    if given <= {None, "train"}:
        note("Half of the photos set the thresholds. They should be ones that the model was not trained on.")
    source: Split | None = next(split for split in (None, "train", "val", "test") if split in given)
    return _halved(photos, source, "train")


def _halved(photos: Sequence[Photo], source: Split | None, other_half: Split) -> list[Photo]:
    """By hash, so that identical files stay together."""
    hashes = {photo: content_hash(photo) for photo in photos if photo.split == source}
    val = set(sorted(set(hashes.values()))[::2])
    return [
        replace(photo, split="val" if hashes[photo] in val else other_half) if photo in hashes else photo
        for photo in photos
    ]

"""Matching a data set's class names to a model's labels."""

from collections.abc import Sequence
from dataclasses import replace

from leafmobile.artifacts.card import Card
from leafmobile.data.dataset import Photo
from leafmobile.data.examples import class_indices
from leafmobile.data.labels import UNKNOWN_CLASS
from leafmobile.util.errors import InputError
from leafmobile.util.wording import some


def match_classes(
    photos: Sequence[Photo], card: Card, name: str, known_only: bool
) -> tuple[list[Photo], list[Photo]]:
    """The photos of the model's classes, relabelled as it spells them, and the photos of other classes."""
    known, unknown = [], []
    for photo, target in zip(photos, class_indices(photos, card.labels), strict=True):
        if target == UNKNOWN_CLASS:
            unknown.append(photo)
        else:
            known.append(replace(photo, label=card.labels[target]))
    if unknown and not (known and known_only):
        remedy = "add --known-only to score the other classes" if known else "choose another model"
        raise InputError(
            f"{name} has no class {some(sorted({photo.label for photo in unknown}))}; its classes are "
            f"{some(card.labels)}. Name the data's classes alike, or {remedy}."
        )
    return known, unknown

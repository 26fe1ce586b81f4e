"""A confusion matrix's figures by class and by crop."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from leafmobile.scoring.metrics import Rates, class_rates, macro_average


@dataclass(frozen=True)
class ClassFigures(Rates):
    label: str
    count: int


@dataclass(frozen=True)
class CropFigures(Rates):
    """Its rates are the means over its classes."""

    crop: str
    count: int
    accuracy: float
    right_crop: float
    """The share of its photos that got any class of this crop."""


def by_class(confusion: np.ndarray, labels: Sequence[str]) -> list[ClassFigures]:
    return [
        ClassFigures(label=labels[index], count=int(confusion[index].sum()), **asdict(rates))
        for index, rates in class_rates(confusion).items()
    ]


def by_crop(confusion: np.ndarray, labels: Sequence[str]) -> list[CropFigures]:
    """For the crops that labels name and that have photos."""
    rates = class_rates(confusion)
    return [
        CropFigures(
            crop=crop,
            count=count,
            accuracy=float(confusion[members, members].sum() / count),
            right_crop=float(confusion[np.ix_(members, members)].sum() / count),
            **asdict(macro_average([rates[index] for index in members if index in rates])),
        )
        for crop, members in _classes_by_crop(labels).items()
        if (count := int(confusion[members].sum()))
    ]


def crop_of(label: str) -> str | None:
    """`Tomato` for `Tomato___Late_blight` and for `Tomato: late blight`."""
    named = re.fullmatch(r"(.+?)(?:__+|:).+", label)
    return named[1].replace("_", " ").strip() if named else None


def _classes_by_crop(labels: Sequence[str]) -> dict[str, list[int]]:
    spellings = {crop.casefold(): crop for label in reversed(labels) if (crop := crop_of(label))}
    members = defaultdict(list)
    for index, label in enumerate(labels):
        # A common copy of PlantVillage has `Tomato_healthy` beside `Tomato__Target_Spot`.
        words = (crop_of(label) or label).replace("_", " ").casefold()
        if crops := [crop for crop in spellings if f"{words} ".startswith(f"{crop} ")]:
            members[spellings[max(crops, key=len)]].append(index)
    return members

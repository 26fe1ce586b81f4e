"""A model's labels: which one a name means, and what they say of a leaf's health."""

import re
from collections.abc import Iterable, Sequence

UNKNOWN_CLASS = -1
NOTHING_FOUND = "nothing found"
"""The last label of a detector that learnt from drawn boxes, where a photo may have none."""

_HEALTHY = re.compile(r"(?<!un)(?<!no[nt][ _-])healthy", re.IGNORECASE)


def indices_of(names: Iterable[str], labels: Sequence[str]) -> list[int]:
    """Each name's place among `labels`, or `UNKNOWN_CLASS`. As in a data set, letter case does not count."""
    places = {label.casefold(): place for place, label in enumerate(labels)}
    return [places.get(name.casefold(), UNKNOWN_CLASS) for name in names]


def healthy_classes(labels: Sequence[str]) -> list[int]:
    """Those that say so in their names, and finding nothing.

    Among several classes with no such name, one may be a healthy leaf, and then there is no telling.
    """
    named = [place for place, label in enumerate(labels) if _HEALTHY.search(label)]
    if NOTHING_FOUND in labels and (named or len(labels) == 2):
        return [*named, labels.index(NOTHING_FOUND)]
    return named

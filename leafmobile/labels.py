"""What a model's labels say of a leaf's health."""

import re
from collections.abc import Sequence

NOTHING_FOUND = "nothing found"
"""The last label of a detector that learnt from drawn boxes, where a photo may have none."""

_HEALTHY = re.compile(r"(?<!un)(?<!no[nt][ _-])healthy", re.IGNORECASE)


def healthy_classes(labels: Sequence[str]) -> list[int]:
    """Those that say so in their names, and finding nothing.

    Among several classes with no such name, one may be a healthy leaf, and then there is no telling.
    """
    named = [place for place, label in enumerate(labels) if _HEALTHY.search(label)]
    if NOTHING_FOUND in labels and (named or len(labels) == 2):
        return [*named, labels.index(NOTHING_FOUND)]
    return named

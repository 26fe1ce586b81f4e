"""The ways to vary training photos, by the names that `--augmentation` takes."""

from collections.abc import Callable

import numpy as np

from leafmobile.data.examples import Examples
from leafmobile.imaging.augment import augment
from leafmobile.imaging.pixels import Pixels
from leafmobile.tasks.classification.field import FieldAugmentation

Augmentation = Callable[[np.ndarray, np.random.Generator], Pixels]
"""From the indices of some examples to their varied pixels."""

AUGMENTATIONS: dict[str, Callable[[Examples], Augmentation]] = {
    "basic": lambda examples: lambda batch, random: augment(examples.pixels(batch), random),
    "field": FieldAugmentation,
}

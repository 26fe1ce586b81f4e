"""Training for the field: other grounds, neighbours, framing, light and focus than the photos have."""

import cv2
import numpy as np

from leafmobile.data.examples import Examples
from leafmobile.imaging.augment import colour_change, relight, sometimes_aliased
from leafmobile.imaging.pixels import Pixels
from leafmobile.tasks.classification.field.cutouts import Cutouts
from leafmobile.tasks.classification.field.scenery import dapple
from leafmobile.tasks.classification.field.view import View, log_uniform

UNFRAMED_SHARE = 0.15
"""Only turned and relit. Resampling softens a photo, and the model must know sharp ones too."""
SWAPPED_SHARE = 0.3
"""Of the leaves that lie on a plain ground."""
DAPPLED_SHARE = 0.25
BLURRED_SHARE = 0.05


class FieldAugmentation:
    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        self._cutouts = Cutouts(examples)

    def __call__(self, batch: np.ndarray, random: np.random.Generator) -> Pixels:
        photos = zip(batch, self._examples.pixels(batch), strict=True)
        return np.stack([sometimes_aliased(self._vary(*photo, random), random) for photo in photos])

    def _vary(self, index: int, pixels: Pixels, random: np.random.Generator) -> Pixels:
        size = len(pixels)
        if random.random() < UNFRAMED_SHARE:
            turned = np.rot90(pixels[:: random.choice([-1, 1])], int(random.integers(4)))
            return np.asarray(cv2.transform(turned, colour_change(random, strength=0.5)))
        if random.random() < SWAPPED_SHARE and self._cutouts.has(index):
            pixels = self._cutouts.on_another_ground(index, random)
        else:
            pixels = View.random(size, log_uniform(0.74, 1.1, random), random).of_photo(pixels)
        if random.random() < DAPPLED_SHARE:
            pixels = dapple(pixels, random)
        if random.random() < BLURRED_SHARE:
            pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), size * random.uniform(0.0025, 0.0075)))
        return relight(pixels, random)

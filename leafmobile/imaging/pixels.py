"""Photos as arrays, and the resize that a model's input expects."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
"""RGB with the channels last: one photo `[H, W, 3]` or a batch `[N, H, W, 3]`."""


def fit_to_input(image: Image.Image, size: int) -> Pixels:
    """Stretch the whole photo to a model's square input, as the contract says."""
    return np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))

"""Pictures as JPEG."""

import io

import numpy as np
from PIL import Image


def bare_jpeg(image: Image.Image) -> bytes:
    """Without the photo's metadata: it may say where the photo was taken."""
    file = io.BytesIO()
    # No subsampling, which would take the colour out of thin lines.
    Image.fromarray(np.asarray(image)).save(file, "JPEG", quality=82, subsampling=0)
    return file.getvalue()

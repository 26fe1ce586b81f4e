"""Decoding a whole data set on a few threads, in bounded memory."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from math import prod
from pathlib import Path
from threading import Lock

from PIL import Image

from leafmobile.compiler.signature import Preprocessing
from leafmobile.data.copies import SIDE, Fingerprint, in_grey
from leafmobile.data.photos import UnreadablePhotoError, open_photo, stored_size
from leafmobile.data.shots import capture_time
from leafmobile.imaging.pixels import Pixels, fit_to_input

_THREADS = min(4, os.cpu_count() or 1)
_LARGE_PHOTO = 25_000_000  # pixels
_ONE_LARGE_PHOTO = Lock()

# glibc keeps freed blocks of up to 32 MB for the thread that used them. With Pillow's 16 MB blocks,
# four threads taking turns at 200-megapixel photos peaked at 3.7 GB; with these, at 1.7 GB.
Image.core.set_block_size(64 * 2**20)


@dataclass(frozen=True)
class Decoded:
    fingerprint: Fingerprint
    thumbnail: Pixels
    taken: float | None
    pixels: Pixels | None


def decode_all(paths: Sequence[Path], size: Preprocessing | None) -> Iterator[Decoded | str]:
    """For each path in order, its fingerprint and its pixels at `size`, or why it is unreadable."""
    with ThreadPoolExecutor(_THREADS) as pool:
        # `pool.map` would run ahead of a slow disk and hold every result in memory.
        pending: deque[Future[Decoded | str]] = deque()
        for path in paths:
            pending.append(pool.submit(_decode, path, size))
            if len(pending) > 4 * _THREADS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _decode(path: Path, size: Preprocessing | None) -> Decoded | str:
    try:
        with _ONE_LARGE_PHOTO if prod(stored_size(path)) > _LARGE_PHOTO else nullcontext():
            image = open_photo(path)
            thumbnail = fit_to_input(image, SIDE)
            pixels = fit_to_input(image, size) if size else None
            return Decoded(in_grey(thumbnail), thumbnail, capture_time(path, image), pixels)
    except UnreadablePhotoError as error:
        return error.reason  # the error's traceback would keep a half-decoded photo alive

"""Named arrays in safetensors files, which unlike pickles can hold no code."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from leafmobile.util.checksum import PLACEHOLDER, ChecksumError, matches_checksum, with_checksum
from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file


def write_tensors(path: Path, arrays: Mapping[str, np.ndarray], description: str = "") -> None:
    contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
    # Not under a key of its own: safetensors writes keys in a random order, and equal runs would differ.
    write_file(path, with_checksum(save(contiguous, {"description": description + PLACEHOLDER})))


def read_tensors(path: Path) -> tuple[dict[str, np.ndarray], str]:
    """The arrays, and the description that was stored with them."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path, or restore the file from a copy.")
    if (matches := matches_checksum(path.read_bytes())) is False:
        raise ChecksumError(path)
    try:
        with safe_open(path, "numpy") as file:
            description = (file.metadata() or {}).get("description", "")
            return file.get_tensors(), description[: -len(PLACEHOLDER)] if matches else description
    except (SafetensorError, TypeError) as error:
        raise InputError(
            f"{path} is damaged or not a safetensors file ({error}). Use a sound copy."
        ) from error

"""Writing files so that a kill or a full disk leaves the old one or the new one, never half of either."""

import glob
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leafmobile.util.errors import InputError

_LONGEST_OPENING = 8192  # characters


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it takes `destination`'s place if the block succeeds."""
    prefix = f".unfinished-{destination.name}-"
    scratch = destination.parent / f"{prefix}{secrets.token_hex(4)}"
    scratch.mkdir(parents=True)
    draft, replaced = scratch / destination.name, scratch / "replaced"
    try:
        yield draft
        _flush(draft)
        if draft.is_dir() and destination.is_dir():
            destination.rename(replaced)  # a rename cannot replace a folder that has contents
        draft.replace(destination)
    finally:
        if replaced.exists() and not destination.exists():
            replaced.rename(destination)
        remove(scratch)
    for left_by_a_kill in destination.parent.glob(f"{glob.escape(prefix)}*"):
        shutil.rmtree(left_by_a_kill)


def write_file(destination: Path, content: str | bytes) -> None:
    with staged(destination) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def require_folder(out: Path) -> None:
    """For an --out that need not exist yet."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")


def require_ours(path: Path, opening: str, option: str) -> None:
    """Before replacing a file: it must be absent, empty, or begin with the pattern that ours begin with."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give {option} another name.")
    if path.exists():
        with path.open(encoding="utf-8", errors="replace") as file:
            beginning = file.read(_LONGEST_OPENING)
        if beginning and not re.match(opening, beginning.lstrip()):
            raise InputError(
                f"{path} exists, and is not what this command writes. Move it, or give {option} another name."
            )


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def size_on_disk(path: Path) -> int:
    return sum(file.stat().st_size for file in files_of(path))


def files_of(path: Path) -> Iterator[Path]:
    """A file itself, or all that a folder holds."""
    return filter(Path.is_file, [path, *path.rglob("*")])


def _flush(path: Path) -> None:
    for file in files_of(path):
        with file.open("r+b") as handle:
            os.fsync(handle.fileno())

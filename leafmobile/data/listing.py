"""The files of a folder as its owner sees them."""

from collections.abc import Iterator
from pathlib import Path

# Besides names that start with a dot: what archivers, Windows and Synology drives leave among photos,
# and what `predict` draws.
_CLUTTER = {"__macosx", "thumbs.db", "$recycle.bin", "@eadir", "leafmobile-heat-maps", "leafmobile-boxes"}


def find_files(folder: Path) -> list[Path]:
    """Every visible file at any depth below `folder`, in a fixed order. Links are followed."""
    return list(_walk(folder, frozenset()))


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:
        return  # a link back up the tree
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith(".") or path.name.lower() in _CLUTTER:
            continue
        if path.is_dir():
            yield from _walk(path, ancestors | {real})
        else:
            yield path

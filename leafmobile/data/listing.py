"""The files of a folder as its owner sees them."""

from collections.abc import Iterator
from pathlib import Path

# Besides names that start with a dot, and Excel's `~$` locks:
# what archivers, Windows and Synology drives leave among photos.
_CLUTTER = {"__macosx", "thumbs.db", "$recycle.bin", "@eadir"}
# What the commands draw below the working folder, which may be the data set's.
_DRAWINGS = {"leafmobile-heat-maps", "leafmobile-boxes", "leafmobile-measure"}
# A run folder may lie there too. Its data.json would pass for a table of labels.
_RUN_FILES = {"curves.png", "search.png", "data.json"}


def find_files(folder: Path) -> list[Path]:
    """Every visible file at any depth below `folder`, in a fixed order. Links are followed."""
    return list(_walk(folder, frozenset()))


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:
        return  # a link back up the tree
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith((".", "~$")) or path.name.lower() in _CLUTTER or _is_ours(path):
            continue
        if path.is_dir():
            yield from _walk(path, ancestors | {real})
        else:
            yield path


def _is_ours(path: Path) -> bool:
    if path.name in _RUN_FILES:
        return any(path.with_name(name).exists() for name in ("history.json", "card.json", "folds.json"))
    return path.name in _DRAWINGS

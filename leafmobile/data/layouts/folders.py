"""A folder for each class, with or without split folders and wrapping folders around them."""

from collections import Counter
from pathlib import Path

from leafmobile.data.layouts.tree import CONTAINERS, Entry, Tree, split_named
from leafmobile.util.errors import InputError
from leafmobile.util.text import folded


def read(tree: Tree) -> list[Entry]:
    """The class is the first folder that is not a split and that not all photos share."""
    return [Entry(photo, trail[:1]) for photo, trail in _trails(tree).items()]


def refuse_nested_classes(tree: Tree) -> None:
    """With `tomato/healthy` or `farm2/healthy`, going by the first folder would learn the wrong thing."""
    trails = set(_trails(tree).values())
    healthy = sorted(trail for trail in trails if "healthy" in folded("/".join(trail)))
    if healthy:
        suspects = [] if any("healthy" in folded(trail[0]) for trail in healthy) else healthy
    else:
        # In any language: an inner name that recurs may be the class, as in farm1/roya and farm2/roya.
        inner = Counter(name for _, name in {trail[:2] for trail in trails if len(trail) > 1})
        suspects = sorted(trail for trail in trails if len(trail) > 1 and inner[trail[1]] > 1)
    if suspects:
        raise InputError(
            f"The classes in {tree.root} seem to lie inside other folders, as in {'/'.join(suspects[0])}. "
            "Give one of those folders, put all class folders side by side, or add a CSV of file and label."
        )


def _trails(tree: Tree) -> dict[Path, tuple[str, ...]]:
    """The folders that lead to each photo, from its class down."""
    splits = {photo: tree.folder_split(photo) for photo in tree.photos}
    # Beside a training folder, a folder of samples or plots is not one more class.
    has_training_folder = "train" in splits.values()
    trails = {
        photo: trail
        for photo, split in splits.items()
        if (split or not has_training_folder) and (trail := tuple(filter(_may_be_class, tree.folders(photo))))
    }
    distinct = set(trails.values())
    depth = 0
    while len({trail[depth] for trail in distinct if len(trail) > depth}) == 1:
        if all(len(trail) <= depth + 1 for trail in distinct):
            break  # a single class, not a wrapping folder
        depth += 1
    return {photo: trail[depth:] for photo, trail in trails.items()}


def _may_be_class(name: str) -> bool:
    return not split_named(name) and folded(name) not in CONTAINERS

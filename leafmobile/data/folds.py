"""The splits of a K-fold cross-validation."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from leafmobile.data.copies import Link
from leafmobile.data.dataset import Photo, Split
from leafmobile.data.links import connected, neighbouring_shots, shot_links
from leafmobile.data.splits import complete_splits
from leafmobile.util.errors import InputError


class Fold(NamedTuple):
    number: int
    """From 1."""
    of: int


def split_for_fold(
    photos: Sequence[Photo],
    same_leaf: Sequence[Link],
    fold: Fold,
    seed: int,
    likely_same: Sequence[Link] = (),
) -> list[Photo]:
    """The fold's photos as `test`, and the other folds' as `train` and `val`.

    Given test photos and their copies take no part. The links are as for `complete_splits`.
    """
    leaves = connected(len(photos), same_leaf)
    leaves = [leaf for leaf in leaves if all(photos[index].split != "test" for index in leaf)]
    pool = {index for leaf in leaves for index in leaf}
    # Runs of shots are cut short enough to share a class evenly among the folds.
    links = list(filter(pool.issuperset, [*same_leaf, *likely_same, *shot_links(photos, 2 * fold.of)]))
    groups = [group for group in connected(len(photos), links) if group[0] in pool]
    if len(groups) < fold.of:
        kind = "groups" if any(photo.group for photo in photos) else "different leaves"
        raise InputError(f"There are {len(groups)} {kind} for {fold.of} folds. Use fewer --folds.")
    scored = _deal(photos, groups, fold.of, seed)[fold.number - 1]
    near = {index for pair in neighbouring_shots(photos) if scored.intersection(pair) for index in pair}

    splits: dict[int, Split] = {
        index: "test" if index in scored else "train" for index in (pool - near) | scored
    }
    kept = {index: renumbered for renumbered, index in enumerate(sorted(splits))}
    kept_leaves = [[kept[index] for index in leaf if index in kept] for leaf in leaves]
    return complete_splits(
        [replace(photos[index], split=splits[index]) for index in kept],
        [(leaf[0], other) for leaf in kept_leaves for other in leaf[1:]],
        seed,
        make=["val"],
        likely_same=[(kept[a], kept[b]) for a, b in likely_same if a in kept and b in kept],
    )


def _deal(photos: Sequence[Photo], groups: list[list[int]], folds: int, seed: int) -> list[set[int]]:
    """Largest group first, each to the fold that has least of its class and set."""
    shuffled = random.Random(seed).sample(groups, len(groups))
    dealt: list[set[int]] = [set() for _ in range(folds)]
    held: Counter[tuple[int, str, str]] = Counter()
    for group in sorted(shuffled, key=len, reverse=True):
        kind = photos[group[0]].source, photos[group[0]].label
        *_, fold = min((held[(fold, *kind)], len(dealt[fold]), fold) for fold in range(folds))
        dealt[fold].update(group)
        held[(fold, *kind)] += len(group)
    return dealt

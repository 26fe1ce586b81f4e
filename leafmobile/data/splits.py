"""Making the splits that a data set lacks, with no leaf on both sides."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from leafmobile.data.copies import Link
from leafmobile.data.dataset import Photo, Split
from leafmobile.data.kinship import connected, neighbouring_shots, shot_links

HELD_OUT_SHARE = 0.15
"""Of each class, for each split that we make."""


def complete_splits(
    photos: Sequence[Photo], same_leaf: Sequence[Link], seed: int, make: Sequence[Split] = ("val", "test")
) -> list[Photo]:
    """Give every photo a split, and leave out those that would show training a held-out leaf.

    Given validation and test photos stay as they are. Each source without validation photos gets those
    splits in `make` that it lacks. `same_leaf` links positions in `photos`.
    """
    splits: dict[int, Split] = {index: photo.split or "train" for index, photo in enumerate(photos)}
    leaves = connected(len(photos), same_leaf)
    _keep_out_of_training(leaves, splits)
    for source in sorted({photo.source for photo in photos}):
        own = {index: split for index, split in splits.items() if photos[index].source == source}
        given = set(own.values())
        if "val" in given:
            continue
        pool = {index for index, split in own.items() if split == "train"}
        links = [link for leaf in leaves for link in pairwise(index for index in leaf if index in pool)]
        links += [link for link in shot_links(photos) if pool.issuperset(link)]
        groups = [group for group in connected(len(photos), links) if group[0] in pool]
        held_out = _hold_out(photos, groups, [split for split in make if split not in given], seed)
        splits |= held_out
        neighbours = [pair for pair in neighbouring_shots(photos) if held_out.keys() & pair]
        _keep_out_of_training([*leaves, *neighbours], splits)
    return [replace(photos[index], split=split) for index, split in splits.items()]


def _keep_out_of_training(leaves: Sequence[Sequence[int]], splits: dict[int, Split]) -> None:
    """Forget the training photos of each leaf that has a held-out photo."""
    for leaf in leaves:
        if any(splits.get(index, "train") != "train" for index in leaf):
            for index in [index for index in leaf if splits.get(index) == "train"]:
                del splits[index]


def _hold_out(
    photos: Sequence[Photo], groups: list[list[int]], splits: list[Split], seed: int
) -> dict[int, Split]:
    """Move whole groups out of training until each class has its share in each of `splits`."""
    sizes = Counter(photos[index].label for group in groups for index in group)
    in_training = sizes.copy()
    by_class = defaultdict(list)
    for group in groups:
        by_class[photos[group[0]].label].append(group)

    held_out: dict[int, Split] = {}
    for label, candidates in sorted(by_class.items()):
        # Seeded by class, so that adding photos to one class leaves the others' splits alone.
        random.Random(f"{seed} {label}").shuffle(candidates)
        target = HELD_OUT_SHARE * sizes[label]
        for split in splits:
            free = [group for group in candidates if group[0] not in held_out]
            taken = 0
            # The smallest group is offered again, for a class whose every group overshoots the share.
            for turn, group in enumerate([*free, *sorted(free, key=len)[:1]]):
                labels = Counter(photos[index].label for index in group)
                wanted = taken + len(group) / 2 <= target if turn < len(free) else not taken
                if wanted and all(in_training[name] > count for name, count in labels.items()):
                    held_out |= dict.fromkeys(group, split)
                    in_training.subtract(labels)
                    taken += len(group)
    return held_out

"""Making the splits that a data set lacks, with no leaf on both sides, so that they stay as the set grows."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from leafmobile.data.copies import Link
from leafmobile.data.dataset import Photo, Split
from leafmobile.data.links import connected, neighbouring_shots, shot_links
from leafmobile.data.provenance import content_hash

HELD_OUT_SHARE = 0.15
"""Of each class on average, for each split that we make. A class gets between half and twice that."""


def complete_splits(
    photos: Sequence[Photo],
    same_leaf: Sequence[Link],
    seed: int,
    make: Sequence[Split] = ("val", "test"),
    likely_same: Sequence[Link] = (),
) -> list[Photo]:
    """Give every photo a split, and leave out those that would show training a held-out leaf.

    Given validation and test photos stay as they are. Each source without validation photos gets those
    splits in `make` that it lacks, where a photo's `earlier_split` holds. The links are between indices in
    `photos`; `likely_same` counts only in the splits that we make.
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
        links += [link for link in [*shot_links(photos), *likely_same] if pool.issuperset(link)]
        groups = [group for group in connected(len(photos), links) if group[0] in pool]
        made = _assign(photos, groups, [split for split in make if split not in given], seed)
        splits |= made
        neighbours = [pair for pair in neighbouring_shots(photos) if made.keys() & pair]
        _keep_out_of_scoring(photos, neighbours, made, splits)
        _keep_out_of_training([*leaves, *neighbours], splits)
    return [replace(photos[index], split=split) for index, split in splits.items()]


def _keep_out_of_training(leaves: Sequence[Sequence[int]], splits: dict[int, Split]) -> None:
    """Forget the training photos of each leaf that has a held-out photo."""
    for leaf in leaves:
        if any(splits.get(index, "train") != "train" for index in leaf):
            for index in [index for index in leaf if splits.get(index) == "train"]:
                del splits[index]


def _keep_out_of_scoring(
    photos: Sequence[Photo], neighbours: Sequence[Link], made: dict[int, Split], splits: dict[int, Split]
) -> None:
    """Forget each new held-out photo beside one that an earlier run trained on."""
    for pair in neighbours:
        for new, old in (pair, pair[::-1]):
            is_new = not photos[new].earlier_split and made.get(new, "train") != "train"
            if is_new and photos[old].earlier_split == "train":
                splits.pop(new, None)


@dataclass
class _Group:
    members: list[int]
    labels: Counter[str]
    draw: float
    """From 0 to 1. Low draws validate and high draws test."""
    split: Split = "train"


def _assign(
    photos: Sequence[Photo], groups: list[list[int]], held_out: list[Split], seed: int
) -> dict[int, Split]:
    """Each group by its own draw, which no other photo changes. Then as few move as balance needs."""
    kept: dict[int, Split] = {}
    free = []
    for members in groups:
        earlier = {at: split for at in members if (split := photos[at].earlier_split) in ("train", *held_out)}
        if earlier:
            # A new shot joins its leaf. If an earlier run divided the leaf, training has seen it.
            joined = "train" if "train" in earlier.values() else min(earlier.values())
            kept |= dict.fromkeys(members, joined) | earlier
            continue
        group = _Group(members, Counter(photos[at].label for at in members), _draw(photos, members, seed))
        for split in held_out:
            if _distance_from(split, group) < HELD_OUT_SHARE:
                group.split = split
        free.append(group)
    _Balance(free, Counter((photos[at].label, split) for at, split in kept.items())).restore(held_out)
    return kept | {index: group.split for group in free for index in group.members}


def _draw(photos: Sequence[Photo], members: list[int], seed: int) -> float:
    """By the group's name or its first photo's bytes, which outlast renaming and relabelling."""
    names = [photos[index].group for index in members if photos[index].group]
    key = min(names, default="") or content_hash(photos[members[0]]) or photos[members[0]].path.as_posix()
    return int.from_bytes(hashlib.sha256(f"{seed} {key}".encode(errors="replace")).digest()[:6]) / 2**48


def _distance_from(split: Split, group: _Group) -> float:
    return group.draw if split == "val" else 1 - group.draw


class _Balance:
    """Moves groups in or out of training where the draws leave a class too little of a split."""

    def __init__(self, groups: list[_Group], fixed: Counter[tuple[str, Split]]) -> None:
        self._counts = fixed.copy()
        self._by_class = defaultdict(list)
        for group in groups:
            for label, count in group.labels.items():
                self._counts[label, group.split] += count
                self._by_class[label].append(group)
        self._sizes: Counter[str] = Counter()
        for (label, _), count in self._counts.items():
            self._sizes[label] += count

    def restore(self, held_out: list[Split]) -> None:
        for label in sorted(self._by_class):
            for split in reversed(held_out):
                for group in reversed(self._nearest(label, split, split)):
                    if self._share(label, split) > 2 * HELD_OUT_SHARE or self._share(label, "train") < 0.5:
                        self._move(group, "train")
        for split in held_out:
            for label in sorted(self._by_class):
                self._fill(label, split)

    def _fill(self, label: str, split: Split) -> None:
        least = max(1, round(HELD_OUT_SHARE / 2 * self._sizes[label]))
        for group in self._nearest(label, split, "train"):
            if self._counts[label, split] >= least:
                return
            fits = self._counts[label, split] + group.labels[label] <= 2 * HELD_OUT_SHARE * self._sizes[label]
            if fits and self._training_left(group) >= 0.5:
                self._move(group, split)
        # Where every group is large, the smallest is better than none.
        movable = [group for group in self._nearest(label, split, "train") if self._training_left(group) > 0]
        if movable and not self._counts[label, split]:
            self._move(min(movable, key=lambda group: len(group.members)), split)

    def _nearest(self, label: str, split: Split, now_in: Split) -> list[_Group]:
        """The class's groups that are now in one split, by how near their draws came to `split`."""
        groups = [group for group in self._by_class[label] if group.split == now_in]
        return sorted(groups, key=lambda group: _distance_from(split, group))

    def _share(self, label: str, split: Split) -> float:
        return self._counts[label, split] / self._sizes[label]

    def _training_left(self, group: _Group) -> float:
        """The smallest share of any of its classes that would still train without it."""
        return min((self._counts[name, "train"] - n) / self._sizes[name] for name, n in group.labels.items())

    def _move(self, group: _Group, split: Split) -> None:
        for label, count in group.labels.items():
            self._counts[label, group.split] -= count
            self._counts[label, split] += count
        group.split = split

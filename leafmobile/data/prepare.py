"""From a listed data set to the clean, split and decoded set that training uses."""

from collections import defaultdict
from dataclasses import replace

from leafmobile.data.audit import Audit, audit_dataset, readable_part
from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import SPLITS, Dataset, Photo
from leafmobile.data.folds import Fold, split_for_fold
from leafmobile.data.links import connected, group_links, version_links
from leafmobile.data.pool import split_pool
from leafmobile.data.splits import complete_splits
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.wording import counted, some

_MOST_NAMED = 20


def prepare_for_training(listed: Dataset, cache: PixelCache, seed: int, fold: Fold | None = None) -> Dataset:
    """Decode every photo once into `cache`. Each photo returned is readable and has a split."""
    if len(listed.labels) < 2:
        found = f"only the class '{listed.labels[0]}'" if listed.labels else "no photo of a single class"
        several = " For photos of several, add --task multi-label." if listed.mixed else ""
        raise InputError(
            f"{listed.place} has {found}. A classifier needs photos of at least two classes.{several}"
        )
    audit = decode(listed, cache)
    dataset = split(audit, seed, fold)
    _require_trainable(dataset, listed, audit.dataset, fold)

    for finding in audit.findings():
        note(finding)
    note_kept_out(audit, dataset, fold)
    if unvalidated := _absent(dataset.labels, dataset, "val"):
        note(f"No validation photos for {some(unvalidated)}: the validation score says nothing of them.")
    if not (fold or dataset.split("test") or listed.split("val")):
        note("There are too few groups to hold one out for a test. Add photos, or train with --folds.")
    sizes = ", ".join(f"{len(dataset.split(name)):,} {name}" for name in SPLITS)
    note(f"{counted(len(dataset.labels), 'class')} from {dataset.layout}; photos: {sizes}.")
    return dataset


def prepare_pool(
    listed: Dataset, labelled: Dataset, cache: PixelCache, seed: int, hold_out: bool
) -> list[Photo]:
    """The unlabelled photos to train on, and any to validate on. `labelled` is the set as it was split."""
    audit = decode(listed, cache)
    pool = split_pool(audit.dataset, labelled, audit.pool_links, seed, hold_out)
    if kept_out := len(audit.dataset.pool) - len(pool):
        note(f"Leaving out {counted(kept_out, 'unlabelled photo')} that may show a validation or test leaf.")
    return pool


def decode(listed: Dataset, cache: PixelCache) -> Audit:
    """Fill `cache`, naming what cannot be read. A cache serves one data set, however it is split."""
    if cache.audit is None:
        cache.audit = audit_dataset(listed, cache)
        note_unreadable(cache.audit)
    return replace(cache.audit, dataset=readable_part(listed, cache.audit.unreadable))


def note_unreadable(audit: Audit) -> None:
    for path, reason in list(audit.unreadable.items())[:_MOST_NAMED]:
        note(f"Skipping {path}: {reason}.")
    if len(audit.unreadable) > _MOST_NAMED:
        note(
            f"Skipping {len(audit.unreadable) - _MOST_NAMED:,} more; `leafmobile data check` names them all."
        )


def split(audit: Audit, seed: int, fold: Fold | None = None) -> Dataset:
    usable = audit.dataset.photos
    _require_groups_as_earlier(usable)
    # Photos of several classes get no split, but two others may be copies by way of one.
    links = audit.copy_links + version_links(audit.labelled) + group_links(usable)
    groups = connected(len(audit.labelled), links)
    same_leaf = [(group[0], index) for group in groups for index in group[1:] if index < len(usable)]
    shots = audit.shot_links if audit.dataset.keep_shots_together else []
    # Photos of different plants are different leaves, however alike they look.
    shots = [(first, second) for first, second in shots if usable[first].group == usable[second].group]
    if fold:
        photos = split_for_fold(usable, same_leaf, fold, seed, shots)
    else:
        photos = complete_splits(usable, same_leaf, seed, likely_same=shots)
    if fold or len({photo.source for photo in audit.dataset.split("val")}) < len({p.source for p in usable}):
        _note_groups(usable, connected(len(usable), [*same_leaf, *shots]))
    return replace(audit.dataset, photos=photos)


def _note_groups(photos: list[Photo], groups: list[list[int]]) -> None:
    what = "by --group" if any(photo.group for photo in photos) else "of likely shots of one leaf"
    note(f"Splitting {counted(len(photos))} as {counted(len(groups), 'group')} {what}.")
    sides = [{photos[index].earlier_split for index in group} - {None} for group in groups]
    if divided := sum("train" in side and len(side) > 1 for side in sides):
        note(
            f"The earlier run's splits stay, and divide {divided:,} of them, so scores may be too good. "
            "A run that follows no other gets new splits."
        )


def _require_groups_as_earlier(photos: list[Photo]) -> None:
    sides = defaultdict(set)
    for photo in photos:
        if photo.group and photo.earlier_split:
            sides[photo.group].add(photo.earlier_split)
    if divided := sorted(group for group, splits in sides.items() if len(splits) > 1):
        raise InputError(
            f"The earlier run has {some(divided)} in more than one split, so it cannot be followed with this "
            "--group. Leave out --group, or start from no earlier run."
        )


def note_kept_out(audit: Audit, dataset: Dataset, fold: Fold | None) -> None:
    untouched = len(audit.dataset.split("test")) if fold else 0
    if kept_out := len(audit.dataset.photos) - untouched - len(dataset.photos):
        note(f"Keeping {counted(kept_out)} out of training that may show a validation or test leaf.")


def _require_trainable(dataset: Dataset, listed: Dataset, readable: Dataset, fold: Fold | None) -> None:
    if untrained := _absent(listed.labels, dataset, "train"):
        if fold and untrained[0] in dataset.labels:
            cause = f"all show one leaf, which is scored in fold {fold.number}"
        elif untrained[0] not in _absent(untrained, readable, "train", None):
            grouped = any(photo.group for photo in listed.photos)
            cause = (
                f"all {'share their --group with' if grouped else 'are copies of'} validation or test photos"
            )
        elif untrained[0] not in _absent(untrained, listed, "train", None):
            cause = "none can be read"
        else:
            cause = "only validation or test photos have that label"
        others = f" (nor for {some(untrained[1:])})" if untrained[1:] else ""
        raise InputError(
            f"{dataset.place} has no training photos for the class '{untrained[0]}'{others}: {cause}. "
            "Add some, or drop the class with a --class-map that sets it to false."
        )
    if not dataset.split("val") and any(photo.group for photo in listed.photos):
        raise InputError(f"{dataset.place} has too few groups to hold one out. Give --group a finer column.")
    if not dataset.split("val") or len(dataset.split("train")) < 2 * len(dataset.labels):
        raise InputError(
            f"{dataset.place} has too few photos of different leaves to train and validate on "
            f"({counted(len(dataset.photos))} in {len(dataset.labels)} classes). Give each class at least 10."
        )


def _absent(labels: list[str], dataset: Dataset, *splits: str | None) -> list[str]:
    present = {photo.label for photo in dataset.photos if photo.split in splits}
    return [label for label in labels if label not in present]

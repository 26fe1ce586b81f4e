"""Choosing the photos of a data set that a model may fairly be judged on."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.class_map import full_path
from leafmobile.data.copies import Fingerprint, find_copies, resembling
from leafmobile.data.dataset import Dataset, Photo, Split
from leafmobile.data.decoding import decode_all
from leafmobile.data.joining import remembered_source
from leafmobile.data.labels import UNKNOWN_CLASS, indices_of
from leafmobile.data.layouts import NoSuchSourceError, read_dataset
from leafmobile.data.links import connected
from leafmobile.data.names import named_as_in
from leafmobile.data.provenance import Provenance, content_hash, on_disk
from leafmobile.tasks import task_of
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note, quietly, track
from leafmobile.util.wording import counted, some

UNSEEN: list[Split | None] = ["test", "val", None]
"""The splits to judge a model on, best first."""


def read_for(data: Path, card: Card, label_source: str | None = None, require_labels: bool = True) -> Dataset:
    """As the model's training would have read it, by its label source if that fits this set too."""

    def view(dataset: Dataset) -> Dataset:
        return task_of(card).view(_with_crops(dataset, card.labels))

    learnt = [name for renaming in card.class_map.values() for name in renaming] or card.labels
    read_as = partial(
        read_dataset,
        data,
        card.class_map,
        view,
        require_labels=require_labels,
        read_lists=task_of(card).LABELS == "several",
        twins_of=[*card.labels, *learnt] if card.joins_near_twins else (),
    )

    def strangers(dataset: Dataset) -> int:
        return indices_of(dataset.classes, card.labels).count(UNKNOWN_CLASS)

    def read(label_source: str | None) -> Dataset:
        """A model that learnt the folders `0`, `1` and `2` has no use for names that it does not know."""
        keep_numbers = False
        if any(map(str.isdecimal, learnt)):
            with quietly():
                named, bare = (
                    read_as(label_source=label_source, keep_numbers=each) for each in (False, True)
                )
            keep_numbers = strangers(bare) < strangers(named)
        return read_as(label_source=label_source, keep_numbers=keep_numbers)

    if not label_source and card.training and (own := remembered_source(card.training.label_source, data)):
        with suppress(NoSuchSourceError):
            dataset = read(own)
            if set(indices_of(dataset.classes, card.labels)) != {UNKNOWN_CLASS}:
                return dataset
    return read(label_source)


def _with_crops(dataset: Dataset, labels: list[str]) -> Dataset:
    """The folders of a single crop give classes without it, which a model of several crops lacks."""
    own = dataset.labels
    unknown = {
        name for name, index in zip(own, indices_of(own, labels), strict=True) if index == UNKNOWN_CLASS
    }

    def named(photo: Photo) -> Photo:
        label = named_as_in(labels, photo.label, full_path(photo.path).parts)
        return replace(photo, label=label) if indices_of([label], labels) != [UNKNOWN_CLASS] else photo

    return replace(
        dataset, photos=[named(each) if each.label in unknown else each for each in dataset.photos]
    )


def choose_photos(
    data: Path,
    model: Path,
    card: Card,
    preferred: Sequence[Split | None],
    label_source: str | None = None,
    require_labels: bool = True,
) -> tuple[Split | None, list[Photo]]:
    """The first of the `preferred` splits that has photos. None stands for the photos in no split."""
    dataset = read_for(data, card, label_source, require_labels)
    if not (dataset.photos or require_labels):
        dataset = replace(dataset, photos=dataset.unlabelled)
    if provenance := provenance_of(model, card):
        dataset = provenance.apply_to(dataset)
    unlisted = set(card.learnt_sample) - (provenance.learnt_hashes() if provenance else set())
    copies: set[Path] = set()
    for split in preferred:
        photos = [photo for photo in dataset.photos if photo.split == split]
        if photos and split != "train":
            _require_none_of(unlisted, photos, model, data)
            if provenance and (seen := learnt_among(photos, provenance, (), at_hand=dataset.photos)):
                note(
                    f"Leaving out {counted(len(seen))} that the model saw a copy of: {some(sorted(seen), 2)}."
                )
                copies |= seen
                photos = [photo for photo in photos if photo.path not in seen]
        if photos:
            return split, photos
    splits = {"train" if photo.path in copies else photo.split or "unsplit" for photo in dataset.photos}
    held = " and ".join(sorted(splits))
    wanted = " or ".join(filter(None, preferred))
    raise InputError(f"For {model}, {data} holds {held} photos and no {wanted} photos. Choose others.")


def _require_none_of(unlisted: set[str], photos: Sequence[Photo], model: Path, data: Path) -> None:
    """`unlisted` are a sample of training photos that no data.json lists. One of them stands for many."""
    if not unlisted:
        return
    if not unlisted.isdisjoint(map(content_hash, photos)):
        raise InputError(
            f"{model} was trained on part of {data}, or its teacher or first weights were, and only that "
            "run's data.json knows which. Keep that file with the model, or give other photos."
        )
    note(
        f"No data.json lists all the photos that {model.name} learnt from. If these photos hold any of "
        "those, or copies of them, scores on them are too good."
    )


def learnt_among(
    photos: Sequence[Photo],
    run: Provenance | None,
    sample: Sequence[str],
    cleared: Container[str] = (),
    at_hand: Sequence[Photo] = (),
) -> set[Path]:
    """The photos that a run trained on: the same files, or copies of its photos that are still on disk.

    Without its record there is only its card's `sample`. `cleared` are hashes that need no looking for.
    If the run's photos have moved, they may be among those `at_hand`.
    """
    hashes = {photo.path: content_hash(photo) for photo in photos}
    learnt = {each for each in [*sample, *(run.learnt_hashes() if run else ())] if each not in cleared}
    same = {path for path, hashed in hashes.items() if hashed in learnt}
    if not (run and learnt):
        return same
    # The run has searched its labelled photos for copies, so only others are worth decoding its photos for.
    recorded = {hashed for photo, hashed in run.photos if photo.label}
    if not (new := _fingerprints([path for path, hashed in hashes.items() if hashed not in recorded])):
        return same
    originals = _originals(run, learnt, list(new.values()), at_hand)
    paths, fingerprints = list(new), [*new.values(), *originals.values()]
    groups = connected(len(fingerprints), find_copies(fingerprints))
    return same | {paths[at] for group in groups if group[-1] >= len(new) for at in group if at < len(new)}


def _originals(
    run: Provenance, learnt: set[str], new: list[Fingerprint], at_hand: Sequence[Photo]
) -> dict[Path, Fingerprint]:
    """The `learnt` photos that the `new` ones may be copies of."""
    looks = {hashed: look for hashed, look in run.looks.items() if hashed in learnt}
    likely = learnt - set(compress(looks, ~resembling(list(looks.values()), new)))
    suspects = Provenance([(photo, hashed) for photo, hashed in run.learnt if hashed in likely])
    suspects = suspects.relocated(lambda: (photo.path for photo in at_hand))
    paths = sorted({on_disk(photo).path for photo, _ in suspects.photos})
    originals = _fingerprints(paths)
    if gone := len(paths) - len(originals):
        note(
            f"Cannot look for copies of {counted(gone, 'training photo')}, no longer where the run had them. "
            "If these photos hold any, scores on them are too good."
        )
    return originals


def _fingerprints(paths: Sequence[Path]) -> dict[Path, Fingerprint]:
    decoded = zip(paths, track(decode_all(paths, None), "Looking for copies", len(paths)), strict=True)
    return {path: result.fingerprint for path, result in decoded if not isinstance(result, str)}


def tuned_on(photos: Sequence[Photo], model: Path, card: Card) -> bool:
    """Whether any is among the validation photos of the model's run."""
    provenance = provenance_of(model, card)
    return bool(provenance and not provenance.hashes("val").isdisjoint(map(content_hash, photos)))


def provenance_of(model: Path, card: Card) -> Provenance | None:
    """From the run folder, which for an exported file is the folder that it still lies in."""
    run = RunFolder(model.parent if card.export else model)
    return run.provenance() if run.made(card) else None

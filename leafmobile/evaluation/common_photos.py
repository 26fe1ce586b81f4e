"""Photos on which several runs can be compared: the same for all, and held out from each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.dataset import Photo, Split
from leafmobile.data.provenance import Provenance, content_hash, on_disk
from leafmobile.evaluation.unseen import UNSEEN, choose_photos
from leafmobile.inference.model import open_model
from leafmobile.util.errors import InputError
from leafmobile.util.wording import counted

_REMEDY = "Give --data photos that none of them trained on, or train with --splits-from."


@dataclass(frozen=True)
class CommonPhotos:
    split: str
    by_run: list[list[Photo]]
    """The same files for each run, under that run's labels."""
    notes: list[str] = field(default_factory=list)


def photos_in(
    data: Path, runs: Sequence[RunFolder], known_only: bool, label_source: str | None
) -> CommonPhotos:
    """Those that `eval` would score for every one of the runs."""
    splits, offered = set(), []
    for run in runs:
        card = run.card()
        split, photos = choose_photos(data, run.path, card, UNSEEN, label_source)
        known, _ = open_model(run.path).match(photos, known_only)
        splits.add(split or "unsplit")
        offered.append({photo.path: photo for photo in known})
    if not (common := [path for path in offered[0] if all(path in each for each in offered)]):
        raise InputError(f"No photo in {data} is held out from all of these runs. {_REMEDY}")
    by_run = [[each[path] for path in common] for each in offered]
    return CommonPhotos(" or ".join(sorted(splits)), by_run, _narrowed(len(common), max(map(len, offered))))


def own_photos(runs: Sequence[RunFolder]) -> CommonPhotos | None:
    """The test photos that the runs share, or else the validation photos. None where they are gone."""
    provenances = [provenance for run in runs if (provenance := run.provenance())]
    if len(provenances) < len(runs):
        return None
    split: Split
    for split in ("test", "val"):
        held_out = [_held_out(provenance, split) for provenance in provenances]
        if common := [hashed for hashed in held_out[0] if all(hashed in each for each in held_out)]:
            return _still_there(split, common, held_out)
    raise InputError(f"These runs share no test or validation photo. {_REMEDY}")


def require_same_validation(runs: Sequence[RunFolder]) -> None:
    """Cards can stand in for photos only where their figures come from the same ones."""
    cards = [run.card() for run in runs]
    recorded = {frozenset(_held_out(provenance, "val")) for run in runs if (provenance := run.provenance())}
    # Without a data.json, the card's sample of training photos is the only trace of the split.
    traces = {(card.scores["val"].count, *card.training_sample) for card in cards}
    if len(recorded) > 1 or len(traces) > 1:
        raise InputError(
            f"These runs' photos cannot be found, and their cards' figures are from different ones. {_REMEDY}"
        )


def _held_out(provenance: Provenance, split: Split) -> dict[tuple[str, int], Photo]:
    """By content hash, and a number that tells identical files apart."""
    trained = provenance.learnt_hashes()
    held_out: dict[tuple[str, int], Photo] = {}
    for photo, hashed in provenance.photos:
        if photo.split == split and hashed not in trained:
            copy = next(number for number in range(len(held_out) + 1) if (hashed, number) not in held_out)
            held_out[hashed, copy] = photo
    return held_out


def _still_there(
    split: Split, common: Sequence[tuple[str, int]], held_out: Sequence[dict[tuple[str, int], Photo]]
) -> CommonPhotos | None:
    paths = {}
    for key in common:
        recorded = (on_disk(each[key]) for each in held_out)
        intact = (photo.path for photo in recorded if content_hash(photo) == key[0])
        if path := next(intact, None):
            paths[key] = path
    if not paths:
        return None
    notes = _narrowed(len(common), max(map(len, held_out)))
    if gone := len(common) - len(paths):
        notes.append(f"Left out: {counted(gone)} moved or changed since training.")
    by_run = [[replace(each[key], path=path) for key, path in paths.items()] for each in held_out]
    return CommonPhotos(split, by_run, notes)


def _narrowed(common: int, most: int) -> list[str]:
    if common == most:
        return []
    return [
        f"The runs differ in their splits or classes: of up to {counted(most)}, {common:,} suit them all."
    ]

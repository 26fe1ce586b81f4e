"""Whether an earlier run, as a teacher or as first weights, has learnt photos that this run holds out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.dataset import Dataset, Photo
from leafmobile.data.provenance import Provenance, content_hash
from leafmobile.evaluation.unseen import learnt_among, provenance_of
from leafmobile.tasks.model import Model
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.wording import counted


@dataclass(frozen=True)
class EarlierRun:
    path: Path
    provenance: Provenance | None
    sample: Sequence[str]
    """Its card's hashes of some photos that it learnt. An unfinished run has none."""

    @classmethod
    def of(cls, source: Model | RunFolder) -> Self:
        if isinstance(source, RunFolder):
            sample = source.card().learnt_sample if source.card_file.exists() else []
            return cls(source.path, source.provenance(), sample)
        return cls(source.path, provenance_of(source.path, source.card), source.card.learnt_sample)


def learnt_by(teacher: Model, photos: Sequence[Photo]) -> set[Path] | None:
    """None for a model that was trained elsewhere."""
    if not teacher.card.training:
        return None
    earlier = EarlierRun.of(teacher)
    return learnt_among(photos, earlier.provenance, earlier.sample)


def require_unseen(earlier: EarlierRun, option: str, listed: Dataset, ours: Provenance) -> None:
    if not listed.photos:
        return  # no accuracy is claimed
    theirs, sample = earlier.provenance, earlier.sample
    trained = ours.hashes("train")
    # Photos that we keep out of training count too: they show a held-out leaf.
    held_out = [photo for photo in listed.photos if content_hash(photo) not in trained]
    if seen := learnt_among(held_out, theirs, sample, cleared=trained):
        raise InputError(
            f"{earlier.path} was trained on at least {counted(len(seen))} that this run holds out, such as "
            f"{min(seen)}, so its scores would be too good. Move those photos to the training split, "
            f"or leave out {option}."
        )
    if not theirs:
        known = f"only {len(sample)}" if sample else "none"
        note(
            f"{earlier.path} has no data.json, so {known} of its training photos could be looked for. "
            "If it saw this run's held-out photos, the scores are too good."
        )

"""Whether an earlier run, as a teacher or as first weights, has learnt photos that this run holds out."""

from collections.abc import Sequence

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.copies import Fingerprint, find_copies
from leafmobile.data.dataset import Dataset, Photo
from leafmobile.data.decoding import decode_all
from leafmobile.data.links import connected
from leafmobile.data.provenance import Provenance, content_hash, on_disk
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.wording import counted


def require_unseen_by_teacher(teacher: RunFolder, listed: Dataset, ours: Provenance) -> None:
    theirs = teacher.provenance()
    seen = _same_files(teacher, listed, ours) or (_copies(theirs, ours) if theirs else [])
    if seen:
        raise InputError(
            f"The teacher {teacher.path} was trained on photos that this run holds out, such as "
            f"{seen[0].path}, so its scores would be too good. Move those photos to the training split, "
            "or leave out --teacher."
        )
    if not theirs:
        note(
            f"{teacher.path} has no data.json, so only {len(teacher.card().training_sample)} of its training "
            "photos could be looked for. If it saw this run's held-out photos, the scores are too good."
        )


def require_unseen_by_init(earlier: RunFolder, listed: Dataset, ours: Provenance) -> None:
    if seen := _same_files(earlier, listed, ours):
        raise InputError(
            f"{earlier.path} was trained on at least {counted(len(seen))} that this run holds out, such as "
            f"{seen[0].path}, so its scores would be too good. Move those photos to the training split, "
            "or leave out --init."
        )


def _same_files(earlier: RunFolder, listed: Dataset, ours: Provenance) -> list[Photo]:
    """Photos that we keep out of training count too: they show a held-out leaf."""
    theirs = earlier.provenance()
    learnt = theirs.hashes("train") if theirs else set(earlier.card().training_sample)
    suspect = learnt - ours.hashes("train")
    return [photo for photo in listed.photos if content_hash(photo) in suspect] if suspect else []


def _copies(theirs: Provenance, ours: Provenance) -> list[Photo]:
    """Our held-out photos of which they trained on a resized or re-encoded copy that is still on disk."""
    common = ours.hashes("train")
    foreign = [photo for photo, hashed in theirs.photos if photo.split == "train" and hashed not in common]
    if not (learnt := list(_fingerprints(foreign).values())):
        return []
    held_out = _fingerprints([photo for photo, _ in ours.photos if photo.split != "train"])
    photos, fingerprints = list(held_out), [*held_out.values(), *learnt]
    groups = connected(len(fingerprints), find_copies(fingerprints))
    return [photos[group[0]] for group in groups if group[0] < len(photos) <= group[-1]]


def _fingerprints(photos: Sequence[Photo]) -> dict[Photo, Fingerprint]:
    decoded = zip(photos, decode_all([on_disk(photo).path for photo in photos], None), strict=True)
    return {photo: result.fingerprint for photo, result in decoded if not isinstance(result, str)}

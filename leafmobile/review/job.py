"""From a data set to its review."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafmobile.data.archives import lasting_path
from leafmobile.data.audit import audit_dataset
from leafmobile.data.class_map import renaming_for
from leafmobile.data.dataset import Dataset, Photo
from leafmobile.data.labels import UNKNOWN_CLASS, indices_of
from leafmobile.data.layouts import list_dataset
from leafmobile.data.names import class_key, label_key
from leafmobile.data.prepare import note_unreadable
from leafmobile.evaluation.unseen import learnt_among, provenance_of
from leafmobile.inference.model import open_model
from leafmobile.review.decisions import Decisions
from leafmobile.review.items import Item, ranked
from leafmobile.review.label_sets import LabelSets
from leafmobile.tasks import find_task, task_of
from leafmobile.tasks.model import Model
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.wording import counted

_FEWEST_TO_LEARN = 5


@dataclass(frozen=True)
class Review:
    root: Path
    items: list[Item]
    classes: list[str]
    """Those on offer: the set's own, then any others that a model knows."""
    decisions: Decisions
    sets: LabelSets | None = None
    """Where a photo may have several labels."""

    def as_json(self) -> list[dict[str, object]]:
        decided = self.decisions.labels()
        return [
            {
                "file": str(lasting_path(item.photo.path)),
                "section": item.section,
                "label": item.photo.label or None,
                "probability": item.probability,
                "guesses": item.guesses,
                "decision": decided.get(item.photo.path),
            }
            for item in self.items
        ]


def review_data(
    data: str | Path,
    model: str | Path | None = None,
    *,
    label_source: str | None = None,
    task: str | None = None,
) -> Review:
    """Rank the photos: likely wrong labels, then conflicting copies, then unlabelled photos, then the rest.

    No photo is judged by a model that learnt its label. `task` says whether a photo may have several labels,
    and is the model's unless it is given. Writes nothing.
    """
    root, judge = Path(data), open_model(model) if model else None
    several = _takes_several(task, judge)
    dataset = list_dataset(root, label_source, require_labels=False, with_corrections=False)
    # Naming one class could not mend a photo with boxes of several.
    usable = dataset.photos + dataset.unlabelled + [photo for photo in dataset.mixed if not photo.boxes]
    photos = list({photo.path: photo for photo in usable}.values())
    decisions = Decisions(dataset)
    decided = decisions.labels()
    current = {
        photo.path: decided.get(photo.path, "" if photo.mix and not several else photo.label)
        for photo in photos
    }
    sizes = Counter(map(class_key, filter(None, current.values())))
    # PyTorch and scikit-learn start only after the checks.
    from leafmobile.review.features import Features
    from leafmobile.review.probe import held_out_probabilities

    features = Features(photos) if sum(size >= _FEWEST_TO_LEARN for size in sizes.values()) > 1 else None

    audit = audit_dataset(replace(dataset, photos=photos, mixed=[]), features)
    note_unreadable(audit)
    decisions.keep_together(audit.duplicates)
    if not (photos := audit.dataset.photos):
        raise InputError(
            f"{root} has no readable photo of one class or of none, so there is nothing to review."
        )
    own_classes = _distinct([*dataset.classes, *filter(None, decided.values())])
    judge = judge or (None if features else open_model())
    names = _in_own_names(judge, dataset, own_classes) if judge else {}
    classes = _distinct([*own_classes, *names.values()])

    named = [*classes, *(photo.label for photo in photos if photo.mix)]
    sets = LabelSets(named, judge.card.chosen_healthy if judge else ()) if several else None
    columns, labels = sets.diseases if sets else classes, [current[photo.path] for photo in photos]

    probabilities = np.full((len(photos), len(columns)), np.nan, np.float32)
    if features:
        if sets:
            targets = np.where([[bool(label)] for label in labels], sets.present(labels), UNKNOWN_CLASS)
        else:
            targets = np.array(indices_of(map(class_key, labels), list(map(class_key, classes))))
        rows = features.read([photo.path for photo in photos])
        probabilities = held_out_probabilities(rows, targets, audit.leaves, len(columns))
    if judge:
        _add_answers(probabilities, judge, photos, columns, names, sets)
    if not sets:
        return Review(root, ranked(photos, classes, probabilities, audit.duplicates), classes, decisions)
    own = list(dict.fromkeys(photo.label for photo in photos if photo.label)) or sets.healthy
    items = ranked(photos, *sets.as_classes(probabilities, own), audit.duplicates, several=True)
    return Review(root, items, sets.classes, decisions, sets)


def _takes_several(task: str | None, judge: Model | None) -> bool:
    if judge and not task_of(judge.card).LABELS:
        raise judge.refusal("does not label whole photos. Leave out --model, or give a classifier.")
    if task and not find_task(task).LABELS:
        raise InputError(
            f"A review is of the labels of whole photos, which {task} has none of. Leave out --task."
        )
    chosen = find_task(task) if task else judge and task_of(judge.card)
    return bool(chosen and chosen.LABELS == "several")


def _distinct(names: Sequence[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(class_key(name), name)
    return list(spellings.values())


def _in_own_names(model: Model, dataset: Dataset, classes: list[str]) -> dict[str, str]:
    """For each of the model's labels, the set's class that it stands for, or else itself."""
    renaming = renaming_for(dataset, model.card.class_map) if dataset.classes else {}
    own = {class_key(label): name for name in classes if (label := renaming.get(label_key(name), name))}
    return {label: own.get(class_key(label), label) for label in model.card.labels}


def _add_answers(
    probabilities: NDArray[np.float32],
    model: Model,
    photos: list[Photo],
    classes: list[str],
    names: dict[str, str],
    sets: LabelSets | None,
) -> None:
    """The model's answer is an unlabelled photo's guess, and half of the verdict on a label that it knows."""
    known = set(names.values())
    if sets:
        known |= {
            photo.label
            for photo in photos
            if photo.label and {*sets.parts(photo.label)} <= {*known, *sets.healthy}
        }
        names = {label: name for label, name in names.items() if name in sets.diseases}
    learnt = _learnt_by(model, [photo for photo in photos if photo.label in known])
    if learnt:
        note(f"{model.path} was trained on {counted(len(learnt))} here, so it has no say on those.")
    asked = [
        index
        for index, photo in enumerate(photos)
        if (not photo.label or photo.mix or photo.label in known) and photo.path not in learnt
    ]
    columns = indices_of(names.values(), classes)
    for index, prediction in zip(asked, model.predict(*(photos[at].path for at in asked)), strict=True):
        if prediction.error:
            continue
        answer = np.bincount(columns, [prediction.probabilities[label] for label in names], len(classes))
        if sets:
            # A label that the model lacks is left to the regression.
            answer = np.where(np.isin(np.arange(len(classes)), columns), answer, probabilities[index])
        alone = photos[index].label not in known or np.isnan(probabilities[index]).all()
        probabilities[index] = answer if alone else (np.nan_to_num(probabilities[index]) + answer) / 2


def _learnt_by(model: Model, photos: list[Photo]) -> set[Path]:
    """All of them, where the card shows that some were and nothing tells which."""
    provenance = provenance_of(model.path, model.card)
    learnt = learnt_among(photos, provenance, model.card.learnt_sample)
    return learnt if provenance or not learnt else {photo.path for photo in photos}

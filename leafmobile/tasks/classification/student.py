"""A classifier's training with a teacher, which also labels the photos that have no label."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from leafmobile.artifacts.card import StudentRecord
from leafmobile.artifacts.settings import Settings
from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import Dataset, Photo, Split
from leafmobile.data.examples import Examples, class_indices
from leafmobile.data.folds import Fold
from leafmobile.data.prepare import prepare_pool
from leafmobile.models.classifier import Classifier
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.risk import DEFAULT_RISK, choose_thresholds
from leafmobile.tasks.classification.distillation import Distillation, Taught
from leafmobile.tasks.classification.learner import ClassificationLearner
from leafmobile.tasks.classification.teacher import Lessons
from leafmobile.tasks.learner import Finished, Objective, Teaching
from leafmobile.util import distributed
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.wording import counted

FEWEST_UNLABELLED = 20
"""Where no photo has a label."""


class Student(ClassificationLearner):
    """With no labelled photo at all, it has the teacher's classes, and is validated on their agreement."""

    ADJUSTS_LOGITS = False
    """It would lead the student away from its teacher, towards the classes of that one's stray guesses."""

    def __init__(self, listed: Dataset, scratch: Path, teaching: Teaching) -> None:
        super().__init__(listed, scratch)
        self._scratch, self._teaching = scratch, teaching
        self._has_labels = bool(listed.classes)
        if not self._has_labels:
            self.classes = self.labels = distributed.broadcast(lambda: teaching.open_teacher().card.labels)

    def prepare(self, cache: PixelCache, seed: int, fold: Fold | None) -> Dataset:
        labelled = super().prepare(cache, seed, fold) if self._has_labels else self._listed
        hold_out = self._teaching.hold_out or not self._has_labels
        pool = prepare_pool(self._listed, labelled, cache, seed, hold_out)
        asked = labelled.split("train") + labelled.split("val") + pool
        self._require_enough(asked)
        lessons = distributed.broadcast(lambda: Lessons.of(self._teaching, asked, self.labels, self._scratch))
        photos = list(compress(asked, lessons.usable))
        if strange := len(asked) - len(photos):
            note(f"Leaving out {counted(strange)} that the teacher takes for none of these classes.")
        self._require_enough(photos)

        truth, likeliest = class_indices(photos, self.labels), lessons.probabilities.argmax(1)
        guessed = [
            replace(photo, label=photo.label or self.labels[index])
            for photo, index in zip(photos, likeliest, strict=True)
        ]
        self._guessed = {photo.path: photo.label for photo in guessed}
        trains = np.array([photo.split == "train" for photo in photos])
        train, judged = (
            Examples(list(compress(guessed, rows)), self.labels, cache) for rows in (trains, ~trains)
        )
        self._train = Taught(train, truth[trains], lessons.probabilities[trains])
        self._judged = Taught(judged, truth[~trains], lessons.probabilities[~trains])
        self._teachers_classes = lessons.classes[~trains]
        # A run's validation photos all have labels, or none has.
        added = [
            each for each in photos if not each.label and (each.split == "train" or not self._has_labels)
        ]
        return replace(labelled, photos=labelled.photos + added)

    def examples(self, network: Classifier, photos: Sequence[Photo], cache: PixelCache) -> Examples:
        guessed = [replace(photo, label=photo.label or self._guessed[photo.path]) for photo in photos]
        return super().examples(network, guessed, cache)

    def objective(
        self, network: Classifier, examples: Mapping[Split, Examples], settings: Settings
    ) -> Objective:
        return Distillation(network, self._train, self._judged, settings)

    def finish(self, network: Classifier, examples: Mapping[Split, Examples], settings: Settings) -> Finished:
        finished = super().finish(network, examples, settings)
        judged = self._judged
        answers = Answers.joined(map(network.run, judged.examples.batches()))
        if not self._has_labels:
            # The teacher's classes served to fit the heads, but they show no accuracy and no risk.
            finished = Finished(choose_thresholds(answers, judged.truth, settings.risk or DEFAULT_RISK))
        unlabelled = int(np.sum(~self._train.labelled))
        record = compared(answers.classes, self._teachers_classes, judged, self._fair(), unlabelled)
        return replace(finished, student=record)

    def _fair(self) -> np.ndarray:
        """Of the held-out photos, those that the teacher is unlikely to have learnt, if they are the most.

        Someone else's model has usually trained on every labelled photo that the data does not set aside.
        """
        photos = self._judged.examples.photos
        if (learnt := self._teaching.learnt_among(photos)) is None:
            learnt = {photo.path for photo in self._listed.photos if photo.split != "val"}
        fair = np.array([photo.path not in learnt for photo in photos])
        return np.ones_like(fair) if fair.mean() < 1 / 2 else fair

    def _require_enough(self, photos: Sequence[Photo]) -> None:
        trained = sum(photo.split == "train" for photo in photos)
        if not self._has_labels and (len(photos) < FEWEST_UNLABELLED or trained in (0, len(photos))):
            raise InputError(
                f"{self._listed.place} has too few photos of different leaves that the teacher knows "
                f"({len(photos)}). Give at least {FEWEST_UNLABELLED}, and some hundreds for a good student."
            )


def compared(
    classes: np.ndarray, teachers: np.ndarray, judged: Taught, fair: np.ndarray, unlabelled: int
) -> StudentRecord:
    """The student's answers against the teacher's, on the `fair` photos."""
    labelled, rows = judged.labelled, np.arange(len(classes))
    chances = judged.probabilities.copy()
    chances[labelled] = judged.truth[labelled, None] == np.arange(chances.shape[1])
    return StudentRecord(
        unlabelled=unlabelled,
        count=fair.sum(),
        agreement=np.mean(classes == teachers, where=fair),
        shortfall=np.mean(chances[rows, teachers] - chances[rows, classes], where=fair),
        teacher_accuracy=np.mean(teachers == judged.truth, where=labelled) if labelled.any() else None,
    )

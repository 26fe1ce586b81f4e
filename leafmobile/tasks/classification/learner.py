"""A classifier's training."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.artifacts.settings import Settings
from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import Dataset, Photo, Split
from leafmobile.data.examples import Examples
from leafmobile.data.folds import Fold
from leafmobile.data.prepare import prepare_for_training
from leafmobile.models.classifier import Classifier
from leafmobile.scoring.answers import Answers
from leafmobile.tasks.classification.finish import finish, score_answers
from leafmobile.tasks.classification.objective import ClassificationObjective
from leafmobile.tasks.classification.teacher import Teacher
from leafmobile.tasks.learner import Finished, Learner, Objective


class ClassificationLearner(Learner):
    def __init__(self, listed: Dataset, scratch: Path, teacher: RunFolder | None) -> None:
        self.classes = self.labels = listed.labels
        self._listed = listed
        self._teacher = Teacher(teacher, listed.labels) if teacher else None

    def prepare(self, cache: PixelCache, seed: int, fold: Fold | None) -> Dataset:
        return prepare_for_training(self._listed, cache, seed, fold)

    def examples(self, network: Classifier, photos: Sequence[Photo], cache: PixelCache) -> Examples:
        return Examples(photos, self.labels, cache)

    def objective(
        self, network: Classifier, examples: Mapping[Split, Examples], settings: Settings
    ) -> Objective:
        return ClassificationObjective(network, examples["train"], examples["val"], settings, self._teacher)

    def finish(self, network: Classifier, examples: Mapping[Split, Examples], settings: Settings) -> Finished:
        finished = finish(network, examples["train"], examples["val"], settings.seed, settings.int8)
        if test := examples.get("test"):
            answers = Answers.joined(map(network.run, test.batches()))
            finished.scores["test"] = score_answers(answers, test.targets)
        return finished

"""What the rest of leafmobile knows of multi-label classification."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.compiler.verify import Runner
from leafmobile.data.dataset import Dataset, Photo
from leafmobile.data.labels import with_lists_read
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.parity import Parity
from leafmobile.scoring.risk import least_familiarity
from leafmobile.tasks.classification.task import Classification, answers_of
from leafmobile.tasks.multi_label.model import MultiLabelModel
from leafmobile.tasks.multi_label.record import HEALTHY, MultiLabelRecord, truth_of
from leafmobile.tasks.multi_label.thresholds import coverage_of
from leafmobile.tasks.task import Agreement, Batches, Comparison
from leafmobile.util.progress import note
from leafmobile.util.wording import counted


@dataclass(frozen=True)
class LabelComparison(Comparison):
    reference: Answers
    candidate: Answers

    def parity(self, card: Card, photos: Sequence[Photo] | None) -> Parity:
        """Two answers agree if all their labels do. The change is that of the label which moved most."""
        record, sides = card.record(MultiLabelRecord), (self.reference, self.candidate)
        was, now = (record.decide(each.probabilities, card.labels) for each in sides)
        changes, turned = (
            np.abs(self.candidate.probabilities - self.reference.probabilities),
            was.present != now.present,
        )
        threshold = record.threshold("present")
        margins = np.abs(self.reference.probabilities - threshold) / np.maximum(threshold, 1 - threshold)
        parity = Parity(
            count=len(changes),
            agreement=float(np.mean(~turned.any(1))),
            probability_change=float(changes.max(1).mean()),
            largest_probability_change=float(changes.max()),
            familiarity_change=float(np.abs(self.candidate.familiarity - self.reference.familiarity).mean()),
            expected_loss=float((margins * turned).max(1).mean()),
        )
        if not photos:
            return parity
        truth, known = truth_of(photos, card.labels, record.healthy)
        right = [(each.present.reshape(-1, *truth.shape) == truth).all(2)[:, known] for each in (was, now)]
        sure = [
            side.familiar(card.thresholds) & ~each.unsure.any(1)
            for side, each in zip(sides, (was, now), strict=True)
        ]
        return parity.on_photos(len(photos), *right, more_sure=int(sure[1].sum() - sure[0].sum()))

    def refitted(self, card: Card, photos: Sequence[Photo]) -> Card:
        """Rounding changes how familiar a photo is."""
        answers, record = (
            Answers(*(each[: len(photos)] for each in self.candidate)),
            card.record(MultiLabelRecord),
        )
        thresholds = card.thresholds.model_copy(
            update={"familiarity": least_familiarity(answers.familiarity)}
        )
        coverage = card.coverage and coverage_of(
            answers, photos, card.labels, record, thresholds, card.coverage.risk
        )
        return card.model_copy(update={"thresholds": thresholds, "coverage": coverage})


class MultiLabel(Classification):
    NAME, RECORD, MODEL = "multi-label", MultiLabelRecord, MultiLabelModel
    LEARNER = "leafmobile.tasks.multi_label.learner:MultiLabelLearner"
    IMPORTER = "leafmobile.tasks.multi_label.importer:MultiLabelImporter"
    STUDENT = None
    LABELS = "several"
    ARCHITECTURES_OF = Classification.NAME
    IN_APPS = True

    def agreement_in(self, card: Card, output: str) -> Agreement:
        return "values"

    def view(self, dataset: Dataset) -> Dataset:
        listed = with_lists_read(dataset)
        if healthy := [photo.showing([HEALTHY]) for photo in listed.unlabelled if photo.all_absent]:
            note(f"Counting {counted(len(healthy))} with 0 in every column as '{HEALTHY}'.")
        return replace(
            listed,
            photos=sorted(listed.photos + listed.mixed + healthy, key=Photo.order),
            mixed=[],
            unlabelled=[photo for photo in listed.unlabelled if not photo.all_absent],
        )

    def answers(self, card: Card) -> list[str]:
        record = card.record(MultiLabelRecord)
        diseases = [label for label in card.labels if label not in record.healthy]
        return list(dict.fromkeys([*diseases, record.otherwise]))

    def adapted(self, network: Any) -> Any:
        return network.with_independent_labels()

    def outputs(self, card: Card) -> dict[str, str]:
        meaning = (
            "One for each label, in the order of the labels. Each stands alone: several may be high, or none."
        )
        return super().outputs(card) | {"probabilities": meaning}

    def describe(self, card: Card) -> str:
        if not (score := card.scores.get("val")):
            return super().describe(card)
        photos = counted(score.count, "validation photo")
        return f"macro F1 {score.macro_f1:.1%}, and {score.accuracy:.1%} exactly right, on {photos}"

    def compare_with(self, reference: Runner, card: Card, batches: Batches) -> Callable[[Runner], Comparison]:
        expected = answers_of(reference, batches("Running the reference"))
        return lambda file: LabelComparison(expected, answers_of(file, batches("Checking the file")))

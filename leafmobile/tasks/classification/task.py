"""Classification: each photo shows one of the classes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, cast

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.verify import Runner
from leafmobile.data.dataset import Photo
from leafmobile.data.examples import class_indices
from leafmobile.imaging.pixels import Pixels
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.parity import Parity
from leafmobile.scoring.risk import coverage_of, least_familiarity, thresholds_for_risk
from leafmobile.tasks.classification.model import ClassifierModel
from leafmobile.tasks.task import Agreement, Batches, Comparison, Task

if TYPE_CHECKING:
    from leafmobile.models.network import Network


@dataclass(frozen=True)
class AnswerComparison(Comparison):
    reference: Answers
    candidate: Answers

    def parity(self, card: Card, photos: Sequence[Photo] | None) -> Parity:
        known = (class_indices(photos, card.labels), card.thresholds) if photos else ()
        return Parity.between(self.reference, self.candidate, *known)

    def refitted(self, card: Card, photos: Sequence[Photo]) -> Card:
        """Rounding changes how familiar a photo is."""
        if card.risk is None:
            return card
        in_float, answers = (
            Answers(*(each[: len(photos)] for each in side)) for side in (self.reference, self.candidate)
        )
        targets = class_indices(photos, card.labels)
        thresholds = thresholds_for_risk(
            answers, targets, self.least_familiarity(in_float, answers), card.risk
        )
        coverage = coverage_of(answers, targets, thresholds, card.risk)
        return card.model_copy(update={"thresholds": thresholds, "coverage": coverage})

    def least_familiarity(self, in_float: Answers, answers: Answers) -> float:
        """Never above float's, where the flattening ends: all that is turned away must be flat."""
        return min(least_familiarity(answers.familiarity), least_familiarity(in_float.familiarity))


class Classification(Task):
    NAME, MODEL = "classification", ClassifierModel
    LEARNER = "leafmobile.tasks.classification.learner:ClassificationLearner"
    STUDENT: ClassVar[str | None] = "leafmobile.tasks.classification.student:Student"
    IMPORTER = "leafmobile.tasks.classification.importing.importer:ClassifierImporter"
    LABELS: ClassVar[Literal["one", "several"]] = "one"
    IN_APPS = True

    def outputs(self, card: Card) -> dict[str, str]:
        return {
            "probabilities": "One for each label, in the order of the labels.",
            "familiarity": "Higher is more like the training photos.",
        }

    def agreement_in(self, card: Card, output: str) -> Agreement:
        """Flattening magnifies the familiarity's rounding in the scale of the probabilities."""
        return "pattern" if output == "probabilities" and card.flattens else "values"

    def network(self, run: RunFolder) -> "Network":
        from leafmobile.models.imported import ImportedClassifier

        if not (card := run.card()).imported:
            return super().network(run)
        network = ImportedClassifier(
            load_graph(run.weights_file), card.preprocessing, card.imported.has_familiarity
        )
        return cast(ImportedClassifier, self.adapted(network)).with_fitted_from(run.weights_file)

    def compare_with(self, reference: Runner, card: Card, batches: Batches) -> Callable[[Runner], Comparison]:
        expected = answers_of(reference, batches("Running the reference"))
        return lambda file: AnswerComparison(expected, answers_of(file, batches("Checking the file")))


def answers_of(network: Runner, batches: Iterable[Pixels]) -> Answers:
    return Answers.joined(map(network, batches))

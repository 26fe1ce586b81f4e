"""Classification: the network's outputs are the answer."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from leafmobile.artifacts.card import Card
from leafmobile.compiler.verify import Runner
from leafmobile.imaging.pixels import Pixels
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.parity import Parity
from leafmobile.tasks.task import Decoder, ParitySample, Task

if TYPE_CHECKING:
    from leafmobile.tasks.learner import Learner


class ClassificationDecoder(Decoder):
    def answer(self, batch: Pixels) -> Answers:
        return Answers(*self.network(batch))


class Classification(Task):
    FEATURES = frozenset({"apps", "crops", "heat maps"})

    def decoder(self, card: Card, network: Runner) -> Decoder:
        return ClassificationDecoder(card, network)

    def parity_with(self, reference: Runner, card: Card, sample: ParitySample) -> Callable[[Runner], Parity]:
        expected = Answers.joined(map(reference, sample.batches("Running the reference")))

        def parity(candidate: Runner) -> Parity:
            answers = Answers.joined(map(candidate, sample.batches("Checking the file")))
            return Parity.between(expected, answers, sample.targets, sample.thresholds)

        return parity

    def learner(self) -> "type[Learner]":
        from leafmobile.tasks.classification.learner import ClassificationLearner

        return ClassificationLearner

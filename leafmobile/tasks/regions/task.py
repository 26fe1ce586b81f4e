"""Detection by a network that scores proposed regions, and that also names the photo's class.

Its host code is imported late, since OpenCV and scikit-image would slow every command.
"""

from collections.abc import Callable
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.compiler.verify import Runner
from leafmobile.data.dataset import Dataset
from leafmobile.imaging.pixels import Pixels
from leafmobile.tasks.classification.task import Classification
from leafmobile.tasks.detection.truth import for_detection
from leafmobile.tasks.regions.model import RegionModel
from leafmobile.tasks.regions.record import DetectorRecord
from leafmobile.tasks.task import Agreement, Batches, Comparison, Task
from leafmobile.util.wording import counted

if TYPE_CHECKING:
    from leafmobile.models.network import Network


class RegionDetection(Task):
    NAME, RECORD, MODEL = "detection", DetectorRecord, RegionModel
    LEARNER = "leafmobile.tasks.regions.training.learner:DetectionLearner"
    INPUTS = MappingProxyType(
        {"boxes": "Proposals, the whole leaf first: left, top, right and bottom, as shares of the photo."}
    )
    TIMING_NOTES = ("The network alone. `eval` times the proposals and the other host code.",)
    UNSUPPORTED_SETTINGS = ("bias_loss", "augmentation")
    LABELS = "one"
    DISTRIBUTED = False

    def outputs(self, card: Card) -> dict[str, str]:
        return Classification().outputs(card) | {
            "embedding": "The pooled features that the card's SVMs read.",
            "scores": "For each box, the background's probability and then each class's.",
            "offsets": "For each box, how to move and resize it.",
        }

    def agreement_in(self, card: Card, output: str) -> Agreement:
        return None if output in ("embedding", "offsets") else "values"

    def view(self, dataset: Dataset) -> Dataset:
        return for_detection(dataset)

    def classes(self, card: Card) -> int:
        """The label for a photo with no box is host code's."""
        return len(card.labels) - (card.record(DetectorRecord).boxes_from == "labels")

    def network_inputs(self, card: Card, batch: Pixels) -> tuple[np.ndarray, ...]:
        from leafmobile.tasks.regions.survey import survey

        boxes = card.record(DetectorRecord).boxes
        return batch, np.stack([survey(pixels, boxes).proposals for pixels in batch])

    def untrained_record(self, network: "Network") -> DetectorRecord:
        _, boxes, _ = network.signature.inputs[1].graph_shape
        return DetectorRecord(boxes=boxes, boxes_from="lesion step", needs_leaf=False, least_score=0.5)

    def figures(self, card: Card, split: str) -> dict[str, float]:
        return card.record(DetectorRecord).figures[split]

    def describe(self, card: Card) -> str:
        """Where every photo has a lesion, any detector gets the photos' class right."""
        if (ap50 := self.figures(card, "val").get("ap50")) is None:
            return super().describe(card)
        return f"AP50 {ap50:.3f} on {counted(card.scores['val'].count, 'validation photo')}"

    def compare_with(self, reference: Runner, card: Card, batches: Batches) -> Callable[[Runner], Comparison]:
        from leafmobile.tasks.regions.parity import compare_with

        return compare_with(reference, card.record(DetectorRecord), batches)

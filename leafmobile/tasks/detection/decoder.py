"""A detector's answers, boxes and metrics."""

from collections.abc import Sequence
from typing import Any

from leafmobile.artifacts.card import Card
from leafmobile.compiler.verify import Runner
from leafmobile.data.dataset import Photo
from leafmobile.imaging.pixels import Pixels
from leafmobile.scoring.answers import Answers
from leafmobile.tasks.detection.figures import score_boxes
from leafmobile.tasks.detection.pipeline import Detector
from leafmobile.tasks.task import Decoder, FoundBox


class DetectionDecoder(Decoder):
    def __init__(self, card: Card, network: Runner) -> None:
        super().__init__(card, network)
        assert card.detector
        self.detector = Detector(network, card.detector)

    def answer(self, batch: Pixels) -> Answers:
        return self.detector.answer(batch)

    def examine(self, pixels: Pixels) -> tuple[Answers, list[FoundBox]]:
        answers, detections, *_ = self.detector.find(pixels)
        if not answers.familiar(self.card.thresholds).item():
            return answers, []
        shown = (part.tolist() for part in detections.from_score(self.detector.record.least_score))
        return answers, [
            FoundBox(self.card.labels[kind], left, top, right, bottom, score)
            for (left, top, right, bottom), kind, score in zip(*shown, strict=True)
        ]

    def metrics(self, photos: Sequence[Photo]) -> dict[str, Any]:
        boxes = score_boxes(self.detector, self.card.labels, self.card.preprocessing, photos)
        return {"boxes": boxes, "phase_milliseconds": self.detector.clock.milliseconds}

"""Loading a run folder or an exported file, and asking it about photos."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.detector_record import DetectorRecord
from leafmobile.artifacts.run_folder import BUNDLED, RunFolder
from leafmobile.compiler.backends import target_of
from leafmobile.compiler.backends.target import Runner
from leafmobile.data.dataset import Box
from leafmobile.data.layouts import masks
from leafmobile.data.layouts.tree import Tree
from leafmobile.data.photos import UnreadablePhotoError, read_pixels
from leafmobile.imaging.pixels import Pixels
from leafmobile.scoring.answers import Answers, Doubt
from leafmobile.util.errors import InputError
from leafmobile.util.progress import track

if TYPE_CHECKING:
    from leafmobile.models.classifier import Classifier
    from leafmobile.models.regions.network import RegionNetwork
    from leafmobile.tasks.detection.pipeline import Detector


@dataclass(frozen=True)
class FoundBox(Box):
    score: float


@dataclass(frozen=True)
class Prediction:
    file: Path
    label: str | None = None
    """The likeliest class, sure or not. None where the photo could not be read."""
    confidence: float | None = None
    sure: bool = False
    familiarity: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    error: str | None = None
    reason: Doubt | None = None
    """Why it is not sure."""
    boxes: list[FoundBox] = field(default_factory=list)
    """A detector's, best first. There are none on a photo unlike those it knows."""

    @property
    def ranking(self) -> list[str]:
        """The classes, likeliest first."""
        return sorted(self.probabilities, key=lambda label: -self.probabilities[label])


@dataclass(frozen=True)
class JointPrediction(Prediction):
    """One answer for several photos. Its `file` is the first of them, and it has no `familiarity`."""

    photos: list[Prediction] = field(default_factory=list)


@dataclass(frozen=True)
class Model:
    path: Path
    card: Card
    answer: Callable[[Pixels], Answers]
    """For a batch of photos at the card's input size."""
    classifier: "Classifier | None" = None
    """A run's float network. An exported file has none, nor has a detector."""
    detector: "Detector | None" = None
    """The host code that a detector's `answer` goes through."""

    def predict(self, *photos: str | Path) -> list[Prediction]:
        """One prediction for each photo, and for each photo below a folder."""
        return [self._predict(path) for path in track(photos_among(photos), "Predicting")]

    def predict_together(self, *photos: str | Path) -> JointPrediction:
        """One prediction for photos of one plant. Those that cannot be read do not count."""
        if not photos:
            raise InputError("There are no photos to combine. Give at least one.")
        singles = self.predict(*photos)
        if not (read := [each for each in singles if not each.error]):
            return JointPrediction(singles[0].file, error="none of the photos can be read", photos=singles)
        answers = Answers(
            np.array([list(each.probabilities.values()) for each in read], np.float32),
            np.array([[each.familiarity] for each in read], np.float32),
        )
        return JointPrediction(**vars(self._conclude(singles[0].file, answers)), photos=singles)

    def examine(self, pixels: Pixels) -> tuple[Answers, list[FoundBox]]:
        """For one photo at the card's input size."""
        if not self.detector:
            return self.answer(pixels[None]), []
        answers, detections, *_ = self.detector.find(pixels)
        if not answers.familiar(self.card.thresholds).item():
            return answers, []
        shown = (part.tolist() for part in detections.from_score(self.detector.record.least_score))
        return answers, [
            FoundBox(self.card.labels[kind], left, top, right, bottom, score)
            for (left, top, right, bottom), kind, score in zip(*shown, strict=True)
        ]

    def _predict(self, path: Path) -> Prediction:
        if path.is_dir():
            return Prediction(path, error="there are no photos in that folder")
        try:
            answers, boxes = self.examine(read_pixels(path, self.card.preprocessing))
        except UnreadablePhotoError as error:
            return Prediction(path, error=error.reason)
        return replace(self._conclude(path, answers), familiarity=answers.familiarity.item(), boxes=boxes)

    def _conclude(self, file: Path, answers: Answers) -> Prediction:
        probabilities, doubt = answers.together(self.card.thresholds)
        return Prediction(
            file=file,
            label=self.card.labels[probabilities.argmax()],
            confidence=probabilities.max().item(),
            sure=doubt is None,
            probabilities=dict(zip(self.card.labels, probabilities.tolist(), strict=True)),
            reason=doubt,
        )


def load(model: str | Path | None = None, *, threads: int = 1, verbose: bool = False) -> Model:
    """Open a run folder, an exported file, or the bundled model. `threads` is for a file's runtime."""
    path = BUNDLED if model is None else Path(model)
    if path.exists() and (target := target_of(path)):
        card, runner = target.open(path, threads, verbose)
        if card.detector:
            return _with_host_code(path, card, runner, card.detector)
        return Model(path, card, lambda batch: Answers.joined(map(runner, batch[:, None])))
    run = RunFolder.open(path)
    if record := (card := run.card()).detector:
        return _with_host_code(path, card, cast("RegionNetwork", run.network()).run, record)
    classifier = run.classifier()
    return Model(path, card, classifier.answer, classifier)


def _with_host_code(path: Path, card: Card, network: Runner, record: DetectorRecord) -> Model:
    from leafmobile.tasks.detection.pipeline import Detector  # imports OpenCV and scikit-image

    detector = Detector(network, record)
    return Model(path, card, detector.answer, detector=detector)


def photos_among(paths: Iterable[str | Path]) -> list[Path]:
    """A folder with no photos stays in the list, to be reported like a photo that cannot be read."""
    photos = []
    for path in map(Path, paths):
        if target_of(path) or RunFolder(path).card_file.is_file():
            raise InputError(f"{path} is a model, not a photo. Put --model before it.")
        photos += (path.is_dir() and _without_masks(path)) or [path]
    return photos


def _without_masks(folder: Path) -> list[Path]:
    tree = Tree(folder)
    masks.take_out(tree)
    return tree.photos

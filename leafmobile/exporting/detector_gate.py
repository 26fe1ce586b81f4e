"""The gate for a detector's files, which must also find the same boxes."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain

import numpy as np
import torch

from leafmobile.compiler.ir.execute import Batch, run_as_file
from leafmobile.exporting.gate import Gate
from leafmobile.imaging.pixels import Pixels
from leafmobile.inference.model import Model
from leafmobile.models.classifier import to_images
from leafmobile.scoring.parity import Parity
from leafmobile.tasks.detection.agreement import parity_between
from leafmobile.tasks.detection.pipeline import Detector, Findings
from leafmobile.tasks.detection.survey import Survey, survey


class DetectorGate(Gate):
    def _parity(self, file: Model) -> Parity:
        assert file.detector
        found = self._find(file.detector, f"Checking {file.path.name}")
        return parity_between(self._expected_findings, found, file.detector.record.least_score, *self._known)

    def _as_batch(self, pixels: Pixels) -> Batch:
        boxes = np.stack([survey(each, self._card.boxes).proposals for each in pixels])
        return to_images(pixels), torch.tensor(boxes)

    @cached_property
    def _expected_findings(self) -> list[Findings]:
        assert self._card.detector
        network = partial(run_as_file, self._graph) if self._against_graph else self._network.run
        return self._find(Detector(network, self._card.detector), f"Running the {self.reference}")

    @cached_property
    def _surveys(self) -> list[Survey]:
        return [survey(pixels, self._card.boxes) for pixels in self._photos("Proposing regions")]

    def _find(self, detector: Detector, description: str) -> list[Findings]:
        return list(map(detector.find, self._photos(description), self._surveys))

    def _photos(self, description: str) -> Iterator[Pixels]:
        return chain.from_iterable(self._batches(description))

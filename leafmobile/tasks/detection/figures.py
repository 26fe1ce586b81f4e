"""A detector's boxes against those that a data set gives."""

from collections.abc import Sequence
from dataclasses import dataclass

from leafmobile.compiler.signature import Preprocessing
from leafmobile.data.dataset import Photo
from leafmobile.data.photos import read_pixels
from leafmobile.tasks.detection.metrics import average_precision, proposal_recall
from leafmobile.tasks.detection.pipeline import Detector
from leafmobile.tasks.detection.truth import Truth
from leafmobile.util.progress import track


@dataclass(frozen=True)
class BoxFigures:
    count: int
    """True boxes of the detector's classes."""
    ap: float
    """COCO's: the mean over IoU 0.5 to 0.95."""
    ap50: float
    ap75: float
    ap50_by_class: dict[str, float]
    proposal_recall: float


def score_boxes(
    detector: Detector, labels: Sequence[str], size: Preprocessing, photos: Sequence[Photo]
) -> BoxFigures | None:
    """For photos that can be read. None where they have no box."""
    truths = [Truth.of(photo, labels) for photo in photos]
    if not (count := sum(len(truth.boxes) for truth in truths)):
        return None
    findings = [detector.find(read_pixels(photo.path, size)) for photo in track(photos, "Scoring boxes")]
    precision = average_precision(truths, [each.detections for each in findings])
    return BoxFigures(
        count=count,
        ap=precision.ap,
        ap50=precision.ap50,
        ap75=precision.ap75,
        ap50_by_class={labels[index]: value for index, value in precision.ap50_by_class.items()},
        proposal_recall=proposal_recall(truths, [each.proposals for each in findings]),
    )

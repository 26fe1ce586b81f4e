"""Whether two forms of one detector find the same."""

from collections.abc import Sequence

import numpy as np

from leafmobile.answers import Answers, Thresholds
from leafmobile.detection.boxes import areas, overlaps
from leafmobile.detection.metrics import MATCHING_OVERLAP
from leafmobile.detection.pipeline import Detections, Findings
from leafmobile.parity import BoxParity, DetectorParity, Parity

SAME_SCORE = 0.15


def parity_between(
    reference: Sequence[Findings],
    candidate: Sequence[Findings],
    least_score: float,
    targets: np.ndarray | None = None,
    thresholds: Thresholds | None = None,
) -> DetectorParity:
    """Both must have been given the same proposals."""
    pairs = list(zip(reference, candidate, strict=True))
    kept = np.concatenate([_found(a.detections.from_score(least_score), b.detections) for a, b in pairs])
    known = np.concatenate([_found(b.detections.from_score(least_score), a.detections) for a, b in pairs])
    refinements = [overlaps(a.refined, b.refined).diagonal()[areas(a.refined) != 0] for a, b in pairs]
    boxes = BoxParity(
        count=len(kept),
        agreement=float(np.r_[kept, known].mean()) if len(kept) + len(known) else 1.0,
        overlap=float(np.concatenate(refinements).mean()),
        largest_score_change=float(np.max([np.abs(a.scores - b.scores) for a, b in pairs])),
    )
    expected, answers = (Answers.joined(each.answers for each in side) for side in (reference, candidate))
    return DetectorParity(**vars(Parity.between(expected, answers, targets, thresholds)), boxes=boxes)


def _found(shown: Detections, others: Detections) -> np.ndarray:
    return np.any(
        (overlaps(shown.boxes, others.boxes) >= MATCHING_OVERLAP)
        & (shown.classes[:, None] == others.classes)
        & (np.abs(shown.scores[:, None] - others.scores) <= SAME_SCORE),
        axis=1,
    )

"""`cross_validate`: K-fold cross-validation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leafmobile.training.fold_scores import CrossValidation
from leafmobile.training.job import train
from leafmobile.util import distributed


def cross_validate(
    data: str | Path | Sequence[str | Path] | None = None, *, folds: int, **options: Any
) -> CrossValidation:
    """Train a run for each fold, on the other folds, and score it there. The options are `train`'s."""
    run = train(data, folds=folds, **options)
    return distributed.broadcast(lambda: CrossValidation.read(run))

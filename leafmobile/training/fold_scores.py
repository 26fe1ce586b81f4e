"""The result of a cross-validation."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Self

from pydantic import BaseModel

from leafmobile.card import Score
from leafmobile.run_folder import RunFolder


class Spread(BaseModel):
    mean: float
    deviation: float
    """The sample standard deviation over the folds."""

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        return cls(mean=fmean(values), deviation=stdev(values))


class CrossValidation(BaseModel):
    accuracy: Spread
    macro_f1: Spread
    folds: list[Score]
    """Each fold's photos, as scored by the run that never saw them."""

    @classmethod
    def of(cls, folds: list[Score]) -> Self:
        return cls(
            accuracy=Spread.of([fold.accuracy for fold in folds]),
            macro_f1=Spread.of([fold.macro_f1 for fold in folds]),
            folds=folds,
        )

    @classmethod
    def read(cls, run: RunFolder) -> Self:
        return cls.model_validate_json(run.folds_file.read_bytes())

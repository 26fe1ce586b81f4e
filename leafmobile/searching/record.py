"""What a search has found so far. Stored after each step, it is what `--resume` continues from."""

from typing import Any

from pydantic import BaseModel

from leafmobile.scoring.metrics import difference_interval, wilson_interval
from leafmobile.searching.cost import Budget, Cost
from leafmobile.searching.space import Candidate


class Validation(BaseModel):
    accuracy: float
    photos: int
    loss: float
    """Of the best epoch, which the accuracy is of too until the run has finished."""

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self._right, self.photos)

    def within_noise_of(self, other: "Validation") -> bool:
        low, high = difference_interval((self._right, self.photos), (other._right, other.photos))
        return low <= 0 <= high

    @property
    def _right(self) -> int:
        return round(self.accuracy * self.photos)


class Trial(BaseModel):
    candidate: Candidate
    cost: Cost
    instructions: int
    """Estimated for a Cortex-A55."""
    epochs: int = 0
    """Of its whole schedule. It is 0 for a candidate that was only measured."""
    rounds: list[Validation] = []
    """After each round that it took part in."""
    seconds: float = 0
    refused_by_gate: bool = False


class Record(BaseModel):
    format_version: int = 1
    budget: Budget
    minutes: float
    choices: dict[str, Any]
    """The keywords that every training gets."""
    trials: list[Trial] = []
    seconds: float = 0

    def ranked(self, rounds: int) -> list[Trial]:
        """Those that have had this many rounds, the lowest loss after them first."""
        reached = [trial for trial in self.trials if len(trial.rounds) >= rounds]
        return sorted(reached, key=lambda trial: trial.rounds[rounds - 1].loss)

    @property
    def winner(self) -> Trial:
        """Of those that were trained to the end, the most accurate whose int8 form the gate will pass."""
        finalists = self.ranked(max(len(trial.rounds) for trial in self.trials))
        return max(finalists, key=lambda trial: (not trial.refused_by_gate, trial.rounds[-1].accuracy))

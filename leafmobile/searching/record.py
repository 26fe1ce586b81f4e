"""What a search has found so far. Stored after each step, it is what `--resume` continues from."""

import math
from itertools import takewhile
from typing import Any

from pydantic import BaseModel

from leafmobile.artifacts.card import StudentRecord
from leafmobile.scoring.metrics import difference_interval, wilson_interval
from leafmobile.searching.budget import Budget, Cost
from leafmobile.searching.incumbent import Incumbent
from leafmobile.searching.space import Candidate

RECORD_FILE = "record.json"
ROUND_ENDS = (0.1, 0.3, 1)
"""The shares of a candidate's epochs after which it is judged."""
MAX_LOSS = 1.0


class Validation(BaseModel):
    accuracy: float
    """Where the photos have no labels, it is the agreement with the teacher."""
    photos: int
    loss: float | None = None
    """Of the network before its heads are fitted. With a teacher, it is the divergence from that."""

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self._right, self.photos)

    def within_noise_of(self, other: "Validation") -> bool:
        low, high = difference_interval((self._right, self.photos), (other._right, other.photos))
        return low <= 0 <= high

    @property
    def _right(self) -> int:
        return round(self.accuracy * self.photos)


class Accuracies(BaseModel):
    """On the same photos."""

    teacher: Validation
    student: Validation


class Trial(BaseModel):
    candidate: Candidate
    cost: Cost
    """Before training, and with no float layers."""
    final_cost: Cost | None = None
    student: StudentRecord | None = None
    epochs: int = 0
    """Of its whole schedule. It is 0 for a candidate that was only measured."""
    rounds: list[Validation] = []
    """After each round that it took part in."""
    seconds: float = 0
    refused_by_gate: bool = False
    failure: str | None = None

    def epochs_after(self, rounds: int) -> int:
        return math.ceil(ROUND_ENDS[rounds - 1] * self.epochs) if rounds else 0

    @property
    def instructions(self) -> int:
        return (self.final_cost or self.cost).instructions or 0


class Record(BaseModel):
    budget: Budget
    minutes: float
    choices: dict[str, Any]
    """The keywords that every training gets."""
    photos: str
    """A hash of the photos with their labels."""
    replaces: bool
    """Whether it may replace the run in its folder."""
    teacher: Incumbent | None = None
    max_loss: float = MAX_LOSS
    """In points: how far a student may fall short of the teacher, and still answer as well."""
    labelled: bool = True
    test: Accuracies | None = None
    """Of the teacher and the winner, once that is chosen."""
    trials: list[Trial] = []
    untried: list[str] = []
    """The families that time ran out for."""
    seconds: float = 0

    def trial_of(self, candidate: Candidate) -> Trial | None:
        return next((trial for trial in self.trials if trial.candidate == candidate), None)

    def fits(self, trial: Trial, spare: float) -> bool:
        return self.budget.room(trial.cost.with_float_layers(spare)) >= 0

    def ranked(self, rounds: int) -> list[Trial]:
        """Those that have had this many rounds, the lowest loss after them first."""
        reached = [trial for trial in self.trials if len(trial.rounds) >= rounds]
        return sorted(reached, key=lambda trial: trial.rounds[rounds - 1].loss or 0)

    @property
    def finalists(self) -> list[Trial]:
        """Those that were trained to the end."""
        return self.ranked(len(ROUND_ENDS))

    @property
    def exportable(self) -> list[Trial]:
        """The finalists whose file fits the budget and passes the gate."""
        passed = (trial for trial in self.finalists if not trial.refused_by_gate)
        return [trial for trial in passed if self.budget.room(trial.final_cost or trial.cost) >= 0]

    def is_as_good(self, trial: Trial) -> bool:
        """As the teacher."""
        return trial.student is not None and round(100 * trial.student.shortfall, 6) <= self.max_loss

    @property
    def winner(self) -> Trial:
        """The most accurate. With a teacher: the cheapest that is as good, or else the closest to it.

        A student that passes where a closer one fails has had luck, and does not count.
        """
        finalists = self.exportable or self.finalists
        if not self.teacher:
            return max(finalists, key=lambda trial: trial.rounds[-1].accuracy)
        return min(
            takewhile(self.is_as_good, finalists), key=lambda each: each.instructions, default=finalists[0]
        )

    @property
    def measure(self) -> str:
        return "accuracy" if self.labelled else "agreement"

    def verdict(self) -> str:
        """On the winner beside its teacher."""
        if self.is_as_good(self.winner):
            return "It is the cheapest student that kept within --max-loss of the teacher."
        return (
            "It is the student closest to the teacher, but is not shown to be within --max-loss. On photos "
            "with no label, that measure favours the teacher. Labelled test photos compare the two fairly."
        )

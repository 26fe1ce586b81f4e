"""Successive halving (Jamieson and Talwalkar 2016) against the clock.

Every candidate starts a whole training of its own, and is paused after each round. So the winner is the run
that `train` would have made, and no epoch of it is spent twice.
"""

import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from leafmobile.compiler.quantize.budget import DEFAULT_FLOAT_BUDGET
from leafmobile.data.dataset import Dataset
from leafmobile.models import build_network
from leafmobile.models.cost import count_cost
from leafmobile.scoring.parity import Limits
from leafmobile.searching.cost import seconds_per_photo, untrained_cost
from leafmobile.searching.record import Record, Trial, Validation
from leafmobile.searching.space import FAMILIES, SIZES, SMALLEST, Candidate, Family
from leafmobile.training.job import train, train_partly
from leafmobile.training.schedule import default_epochs
from leafmobile.util.errors import InputError
from leafmobile.util.files import write_file
from leafmobile.util.progress import note, quietly

ROUND_ENDS = (0.1, 0.3)
"""The shares of a candidate's epochs at which it is judged, before the last round takes it to the end."""
KEPT_SHARE = 1 / 3

# Shares of the time limit.
LONGEST_TRAINING = 0.33
FAMILIES_UNTIL, SIZES_UNTIL, SECOND_ROUND_UNTIL = 0.25, 0.4, 0.58

EPOCH_OVERHEAD = 1.5
"""An epoch takes this many times its forward and backward passes, with augmentation and validation."""


class Halving:
    def __init__(self, record: Record, data: Sequence[Path], listed: Dataset, folder: Path) -> None:
        self._record, self._data, self._listed, self._folder = record, data, listed, folder
        self._started = time.monotonic() - record.seconds
        self._counts: dict[str, tuple[int, int]] = {}

    def run(self) -> None:
        """Leave at least one trial trained to the end. What the record has already is not done again."""
        record = self._record
        if record.budget.room(cost := self._measured(SMALLEST).cost) < 0:
            raise InputError(
                f"No model fits {record.budget}. The smallest ({SMALLEST.name}) takes {cost}. "
                "Give a budget of at least that."
            )
        for trial in self._first_round():
            self._advance(trial, 1)
        contenders = record.ranked(1)
        for place, trial in enumerate(contenders[: max(2, math.ceil(KEPT_SHARE * len(contenders)))]):
            if place == 0 or self._used < SECOND_ROUND_UNTIL:
                self._advance(trial, 2)
        for place, trial in enumerate(record.ranked(2)):
            if place == 0 or self._has_time_to_finish(trial):
                self._advance(trial, 3)

    def folder_of(self, trial: Trial) -> Path:
        return self._folder / f"trial-{self._record.trials.index(trial)}"

    def save(self) -> None:
        self._record.seconds = time.monotonic() - self._started
        write_file(self._folder / "record.json", self._record.model_dump_json())

    @property
    def _used(self) -> float:
        return (time.monotonic() - self._started) / (60 * self._record.minutes)

    def _first_round(self) -> Iterator[Trial]:
        """Each family at one size, and then the other sizes of those that did best."""
        for family in FAMILIES:
            if self._record.ranked(1) and self._used > FAMILIES_UNTIL:
                break
            if trial := next(filter(None, (self._widest_that_fits(family, size) for size in SIZES)), None):
                yield trial
        for leader in self._record.ranked(1):
            family = next(each for each in FAMILIES if each.has(leader.candidate))
            for size in sorted(SIZES, key=lambda size: abs(math.log(size / leader.candidate.size))):
                if self._used < SIZES_UNTIL and (trial := self._widest_that_fits(family, size)):
                    yield trial

    def _widest_that_fits(self, family: Family, size: int) -> Trial | None:
        trials = (self._measured(each) for each in family.at(size) if not self._surely_too_costly(each))
        return next((trial for trial in trials if self._record.budget.room(trial.cost) >= 0), None)

    def _surely_too_costly(self, candidate: Candidate) -> bool:
        """Whether it has more weights, or more work, than one that was over the budget. Measuring is slow."""
        budget, (weights, work) = self._record.budget, self._weights_and_work(candidate)
        too_large, too_slow = [budget.max_bytes or math.inf], [math.inf]
        for trial in self._record.trials:
            if trial.cost.bytes > (budget.max_bytes or math.inf):
                too_large.append(self._weights_and_work(trial.candidate)[0])
            if (trial.cost.milliseconds or 0) > (budget.max_ms or math.inf):
                too_slow.append(self._weights_and_work(trial.candidate)[1])
        return candidate != SMALLEST and (weights >= min(too_large) or work >= min(too_slow))

    def _weights_and_work(self, candidate: Candidate) -> tuple[int, int]:
        if candidate.name not in self._counts:
            network = build_network(
                candidate.arch, len(self._listed.labels), candidate.size, options=candidate.options
            )
            cost = count_cost(network)
            self._counts[candidate.name] = cost.parameters, cost.macs
        return self._counts[candidate.name]

    def _measured(self, candidate: Candidate) -> Trial:
        record = self._record
        if not any(trial.candidate == candidate for trial in record.trials):
            cost, instructions = untrained_cost(candidate, self._listed.labels, record.budget, self._folder)
            record.trials.append(Trial(candidate=candidate, cost=cost, instructions=instructions))
            self.save()
        return next(trial for trial in record.trials if trial.candidate == candidate)

    def _advance(self, trial: Trial, rounds: int) -> None:
        if len(trial.rounds) >= rounds:
            return
        if not trial.epochs:
            trial.epochs = self._affordable_epochs(trial.candidate)
            self.save()
        started, keywords = time.monotonic(), self._keywords(trial)
        # The first training says what there is to say of the photos.
        with quietly(bool(self._record.ranked(1))):
            if rounds <= len(ROUND_ENDS):
                epochs = math.ceil(ROUND_ENDS[rounds - 1] * trial.epochs)
                fitted = train_partly(self._data, epochs, **keywords)
                best, photos = (
                    min(fitted.history, key=lambda each: each.val_loss),
                    len(fitted.examples["val"]),
                )
                result = Validation(accuracy=best.val_accuracy, photos=photos, loss=best.val_loss)
            else:
                epochs, run = trial.epochs, train(self._data, resume=True, **keywords)
                card = run.card()
                trial.refused_by_gate = not card.int8_parity or bool(Limits().breaches(card.int8_parity))
                score = card.scores["val"]
                result = Validation(accuracy=score.accuracy, photos=score.count, loss=trial.rounds[-1].loss)
        trial.rounds.append(result)
        trial.seconds += time.monotonic() - started
        self.save()
        note(
            f"{trial.candidate.name}: {trial.cost}; {result.accuracy:.1%} right on validation after "
            f"{epochs} of {trial.epochs} epochs."
        )

    def _keywords(self, trial: Trial) -> dict[str, Any]:
        # Half of the room, since the fallback's price is an estimate and the budget is not.
        float_budget = min(DEFAULT_FLOAT_BUDGET, round(self._record.budget.room(trial.cost) / 2, 3))
        own = {"out": self.folder_of(trial), "epochs": trial.epochs, "float_budget": float_budget}
        return self._record.choices | trial.candidate.model_dump() | own

    def _affordable_epochs(self, candidate: Candidate) -> int:
        photos = sum(photo.split in ("train", None) for photo in self._listed.photos) or 1
        epoch_seconds = EPOCH_OVERHEAD * photos * seconds_per_photo(candidate, len(self._listed.labels))
        affordable = int(LONGEST_TRAINING * 60 * self._record.minutes / epoch_seconds)
        return max(1, min(affordable, default_epochs(photos, pretrained=True)))

    def _has_time_to_finish(self, trial: Trial) -> bool:
        needed = trial.seconds / ROUND_ENDS[-1] * (1 - ROUND_ENDS[-1])
        return self._used + needed / (60 * self._record.minutes) < 1

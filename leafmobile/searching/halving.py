"""Successive halving (Jamieson and Talwalkar 2016) against the clock.

Every candidate starts a whole training of its own, and is paused after each round. So the winner is the run
that `train` would have made, and no epoch of it is spent twice.
"""

import json
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import Dataset
from leafmobile.exporting.files import ExportError
from leafmobile.scoring.limits import Limits
from leafmobile.searching.pace import affordable_epochs
from leafmobile.searching.record import RECORD_FILE, ROUND_ENDS, Record, Trial, Validation
from leafmobile.searching.shrinking import cost_without_refused_half, shrink_to_fit
from leafmobile.searching.sizing import Sizing
from leafmobile.searching.space import DEFAULT, FAMILIES, SIZES, SMALLEST, Family
from leafmobile.searching.training import train_partly, train_to_the_end
from leafmobile.util.errors import InputError, LeafmobileError
from leafmobile.util.files import write_file
from leafmobile.util.progress import note, working_quietly

KEPT_SHARE = 1 / 3
RUNNERS_UP, MORE_ROOM = 2, 3
"""So many are finished past the time limit, each with so many times the last one's room for float layers."""
CHEAPER = 0.7
"""Each further student takes at most this share of the last one's instructions."""


class Timetable(NamedTuple):
    """The shares of the time limit after which no more candidates start each step."""

    families: float
    sizes: float
    second_round: float
    longest_training: float
    """The share that one candidate's epochs may take."""


FOR_THE_BEST, FOR_THE_CHEAPEST = Timetable(0.25, 0.4, 0.58, 0.33), Timetable(0.2, 0, 0.3, 0.5)


class Material(NamedTuple):
    """What every candidate trains on."""

    data: Sequence[Path]
    choices: dict[str, Any]
    listed: Dataset
    labels: list[str]


class Halving:
    def __init__(self, record: Record, material: Material, folder: Path) -> None:
        self._record, self._material, self._folder = record, material, folder
        self._sizing = Sizing(record, material.labels, max(len(material.data), 1), folder)
        self._caches = {size: PixelCache(size, folder) for size in SIZES}
        self._until = FOR_THE_CHEAPEST if record.teacher else FOR_THE_BEST
        self._started = time.monotonic() - record.seconds

    def run(self) -> None:
        """Leave at least one trial trained to the end. What the record has already is not done again."""
        with ExitStack() as caches:
            for cache in self._caches.values():
                caches.enter_context(cache)
            self._run_rounds()

    def _run_rounds(self) -> None:
        record = self._record
        if not record.fits(smallest := self._sizing.measured(SMALLEST), spare=0):
            raise InputError(
                f"No model fits {record.budget}. The smallest ({SMALLEST.name}) takes {smallest.cost}. "
                "Give a budget of at least that."
            )
        for trial in self._first_round():
            self._advance(trial, 1)
        if not record.ranked(1):
            self._advance(smallest, 1)  # with no room to spare
        if record.untried:
            note(f"Time ran out before {', '.join(record.untried)}. More --minutes may find a better one.")
        contenders = record.ranked(1)
        for trial in contenders[: max(2, math.ceil(KEPT_SHARE * len(contenders)))]:
            if not record.ranked(2) or self._used < self._until.second_round:
                self._advance(trial, 2)
        for trial in record.ranked(2):
            if not record.finalists or (self._may_do_better(trial) and self._has_time_to_finish(trial)):
                self._advance(trial, 3)
        if not record.finalists:
            raise LeafmobileError(
                "Every candidate that was left has failed, as said above. Try another --seed."
            )
        if record.teacher:
            self._finish_cheaper_ones()
        self._finish_runners_up()

    def folder_of(self, trial: Trial) -> Path:
        return self._folder / f"trial-{self._record.trials.index(trial)}"

    def save(self) -> None:
        self._record.seconds = time.monotonic() - self._started
        write_file(self._folder / RECORD_FILE, self._record.model_dump_json())

    @property
    def _limit(self) -> float:
        return 60 * self._record.minutes

    @property
    def _used(self) -> float:
        return (time.monotonic() - self._started) / self._limit

    def _first_round(self) -> Iterator[Trial]:
        """Each family at one size, and then the other sizes of those that did best, the largest first.

        Students start at their largest: the first to be finished shows whether any can match the teacher.
        So does the default, or a search could end in a worse model than `train` makes.
        """
        record, fitting = self._record, self._sizing.first_that_fits
        record.untried = []
        for family in FAMILIES:
            starts_large = record.teacher or family == DEFAULT
            if record.ranked(1) and self._used > self._until.families:
                if not any(family.has(each.candidate) for each in record.ranked(1)):
                    record.untried.append(family.name)
            elif trial := fitting(family.largest_first(SIZES) if starts_large else family.at(*SIZES)):
                yield trial
        for leader in record.ranked(1):
            for size in sorted(SIZES, reverse=True):
                if self._used < self._until.sizes and (trial := fitting(_family_of(leader).at(size))):
                    yield trial

    def _may_do_better(self, trial: Trial) -> bool:
        """A student has to be dearer than those that fell short. The cheaper ones have their turn later."""
        record = self._record
        fell_short = (not record.is_as_good(each) and _work(each) < _work(trial) for each in record.finalists)
        return not record.teacher or all(fell_short)

    def _finish_cheaper_ones(self) -> None:
        """Go on down while there is time, until a student is plainly worse than the best."""
        record = self._record
        while self._used < 1:
            best, last = record.finalists[0], min(record.finalists, key=_work)
            if not (record.is_as_good(last) or last.rounds[-1].within_noise_of(best.rounds[-1])):
                return
            sizes = [size for size in SIZES if size**2 <= CHEAPER * last.candidate.size**2]
            if smaller := self._sizing.first_that_fits(_family_of(last).largest_first(sizes)):
                self._schedule(smaller, self._until.longest_training * (1 - self._used))
                self._advance(smaller, 1)
            cheaper = (each for each in record.ranked(1) if _work(each) <= CHEAPER * _work(last))
            trial = next(
                (each for each in cheaper if not each.failure and self._has_time_to_finish(each)), None
            )
            if not trial:
                return
            self._advance(trial, 3)

    def _finish_runners_up(self) -> None:
        """Where the gate wants more float layers than any finalist has room for."""
        record = self._record
        for spare in (MORE_ROOM**number for number in range(1, RUNNERS_UP + 1)):
            if record.exportable:
                return
            done = [each.candidate for each in record.trials if each.failure or each in record.finalists]
            candidates = [each.candidate for each in record.ranked(1)]
            candidates += [each for family in FAMILIES for each in family.at(*SIZES)]
            if trial := self._sizing.first_that_fits(
                (each for each in candidates if each not in done), spare
            ):
                note(f"No file has passed the gate. Trying {trial.candidate.name}, which has more room.")
                self._advance(trial, 3)

    def _advance(self, trial: Trial, rounds: int) -> None:
        while not trial.failure and len(trial.rounds) < rounds:
            self._play_round(trial)

    def _schedule(self, trial: Trial, share: float) -> None:
        """Once: the epochs that fit in this share of the time limit."""
        if not trial.epochs:
            photos, classes = self._material.listed, len(self._material.labels)
            trial.epochs = affordable_epochs(trial.candidate, photos, classes, share * self._limit)
            self.save()

    def _play_round(self, trial: Trial) -> None:
        self._schedule(trial, self._until.longest_training)
        number = len(trial.rounds) + 1
        epochs, is_last = trial.epochs_after(number), number == len(ROUND_ENDS)
        if epochs == trial.epochs_after(number - 1) and not is_last:
            trial.rounds.append(trial.rounds[-1])
            return
        # The first training says what there is to say of the photos, and its errors are theirs.
        is_first = not any(each.rounds for each in self._record.trials)
        try:
            with nullcontext() if is_first else working_quietly(f"Training {trial.candidate.name}"):
                result = self._finish(trial) if is_last else self._train(trial, epochs, is_first)
        except LeafmobileError as error:
            if is_first:
                raise
            trial.failure = str(error)
            note(f"{trial.candidate.name} is dropped. {error}")
        else:
            trial.rounds.append(result)
            note(
                f"{trial.candidate.name}: {trial.final_cost or trial.cost}; {result.accuracy:.1%} "
                f"{self._record.measure} on validation after {epochs} of {trial.epochs} epochs."
            )
        self.save()

    def _train(self, trial: Trial, epochs: int, is_first: bool) -> Validation:
        started = time.monotonic()
        fitted = train_partly(self._material.data, epochs, **self._keywords(trial))
        trial.seconds = sum(epoch.seconds for epoch in fitted.history)
        if is_first and self._record.teacher:
            # The teacher has just answered for all candidates, which a slow one may take the whole time for.
            self._started += max(time.monotonic() - started - trial.seconds, 0)
        last = fitted.history[-1]
        return Validation(accuracy=last.val_accuracy, photos=len(fitted.examples["val"]), loss=last.val_loss)

    def _finish(self, trial: Trial) -> Validation:
        run = train_to_the_end(self._material.data, **self._keywords(trial))
        trial.final_cost = shrink_to_fit(run, self._record.budget)
        card, trial.seconds = run.card(), run.training_seconds() or 0
        trial.refused_by_gate = not card.int8_parity or bool(Limits().breaches(card.int8_parity))
        if not trial.refused_by_gate:
            try:
                trial.final_cost = cost_without_refused_half(run, self._record.budget) or trial.final_cost
            except ExportError as error:
                if not error.refusals:  # such as a full disk
                    raise
                trial.refused_by_gate = True
        trial.student = student = card.student
        loss = json.loads(run.history_file.read_bytes())[-1]["val_loss"]
        if student and not self._record.labelled:
            return Validation(accuracy=student.agreement, photos=student.count, loss=loss)
        return Validation(accuracy=card.scores["val"].accuracy, photos=card.scores["val"].count, loss=loss)

    def _keywords(self, trial: Trial) -> dict[str, Any]:
        own = {
            "cache": self._caches[trial.candidate.size],
            "out": self.folder_of(trial),
            "epochs": trial.epochs,
            # The early rounds would otherwise judge some candidates at a size that they have not seen.
            "first_size": 1,
        }
        return self._material.choices | trial.candidate.model_dump() | own

    def _has_time_to_finish(self, trial: Trial) -> bool:
        done = trial.epochs_after(len(trial.rounds))
        return self._used + trial.seconds * (trial.epochs - done) / done / self._limit < 1


def _family_of(trial: Trial) -> Family:
    return next(each for each in FAMILIES if each.has(trial.candidate))


def _work(trial: Trial) -> int:
    return trial.cost.instructions or 0

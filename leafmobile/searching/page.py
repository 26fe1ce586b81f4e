"""A search's page: each candidate's accuracy against its cost, and a student beside its teacher."""

from operator import attrgetter
from typing import NamedTuple

from leafmobile.artifacts.card import StudentRecord
from leafmobile.report.charts import Quantity, scatter
from leafmobile.report.page import render_page
from leafmobile.searching.budget import Cost
from leafmobile.searching.incumbent import Incumbent
from leafmobile.searching.record import ROUND_ENDS, Accuracies, Record, Trial, Validation
from leafmobile.util import units
from leafmobile.util.table import Column, Table, tabulate
from leafmobile.util.wording import counted

_TITLES = [*(f"After {share:.0%} of the epochs" for share in ROUND_ENDS[:-1]), "Trained to the end"]


def search_page(record: Record) -> str:
    """Accuracy compares only within a round, so each has a table and charts of its own."""
    rounds = [
        {"table": _round_table(record, number), "charts": _charts(record, number)}
        for number in range(len(_TITLES), 0, -1)
    ]
    numbers = {trial.candidate.name: number for number, trial in enumerate(record.ranked(1), start=1)}
    left_out = [each for each in record.trials if each.failure or not (each.rounds or record.fits(each, 1))]
    parts = {"rounds": rounds, "numbers": numbers, "left_out": left_out, "pair": side_by_side(record)}
    return render_page("search.html", record=record, **parts)


class _Side(NamedTuple):
    model: Incumbent
    accuracy: Validation | None
    agreement: float | None


def side_by_side(record: Record) -> Table | None:
    """The teacher and the winner."""
    winner, teacher = record.winner, record.teacher
    if not (teacher and (student := winner.student)):
        return None
    accuracies, remark = _accuracies(record, student)
    name, size, cost = winner.candidate.name, winner.candidate.size, winner.final_cost or winner.cost
    ours = Incumbent(name=name, input_size=size, precision="int8", macs=None, cost=cost)
    sides = [
        _Side(teacher, accuracies.teacher if accuracies else None, None),
        _Side(ours, accuracies.student if accuracies else None, student.agreement),
    ]
    columns: list[Column[_Side]] = [
        Column("model", attrgetter("model.name")),
        Column("input", attrgetter("model.input_size"), units.pixels),
        Column("precision", attrgetter("model.precision")),
        Column("size", attrgetter("model.cost.bytes"), units.size),
        Column("instructions", attrgetter("model.cost.instructions"), units.count),
        Column("latency", attrgetter("model.cost.milliseconds"), units.milliseconds),
        Column("agreement", attrgetter("agreement"), units.percent),
        Column("accuracy", lambda side: side.accuracy and side.accuracy.accuracy, units.percent),
        Column("95% interval", lambda side: side.accuracy and side.accuracy.interval, units.interval),
    ]
    caption = f"Agreement is on {counted(student.count, 'held-out photo')}, before quantisation. {remark}"
    return tabulate("The teacher and its student", caption, columns, sides)


def _accuracies(record: Record, student: StudentRecord) -> tuple[Accuracies | None, str]:
    """With a remark on their photos."""
    caveat = "It flatters a teacher that trained on them."
    if test := record.test:
        return (
            test,
            f"Accuracy is on {counted(test.student.photos, 'test photo')}, which chose nothing. {caveat}",
        )
    if student.teacher_accuracy is None:
        return None, "They have no labels, so the accuracy of both is unknown."
    own = record.winner.rounds[-1]
    theirs = Validation(accuracy=student.teacher_accuracy, photos=own.photos)
    return Accuracies(teacher=theirs, student=own), f"So is accuracy, on {own.photos} with labels. {caveat}"


def _round_table(record: Record, number: int) -> Table:
    trials, is_last = record.ranked(number), number == len(_TITLES)
    best = max((trial.rounds[number - 1] for trial in trials), key=lambda result: result.accuracy)

    def verdict(trial: Trial) -> str:
        own = trial.rounds[number - 1]
        if own.accuracy == best.accuracy:
            return "the best" if own is best else "level"
        return "within the noise" if own.within_noise_of(best) else "worse"

    columns: list[Column[Trial]] = [
        Column("candidate", lambda trial: trial.candidate.name),
        Column(record.measure, lambda trial: trial.rounds[number - 1].accuracy, units.percent),
        Column("against the best", verdict),
        Column(
            "shortfall",
            lambda trial: trial.student.shortfall if is_last and trial.student else None,
            units.percent,
        ),
        Column("size", lambda trial: _cost(trial, number).bytes, units.size),
        Column("latency", lambda trial: _cost(trial, number).milliseconds, units.milliseconds),
        Column("instructions", lambda trial: _cost(trial, number).instructions, units.count),
        Column("schedule", lambda trial: trial.epochs, "{} epochs".format),
        Column("loss", lambda trial: trial.rounds[number - 1].loss, "{:.3f}".format),
        Column("95% interval", lambda trial: trial.rounds[number - 1].interval, units.interval),
    ]
    wins = (
        f"The cheapest wins that has a shortfall of at most {record.max_loss:g}%, as have all with a lower "
        "loss. Failing that, the lowest loss wins."
        if record.teacher
        else "The most accurate wins."
    )
    rule = wins if is_last else "Those with the lowest loss go on."
    refused = [
        (each.candidate.name, "The gate refuses its int8 form.") for each in trials if each.refused_by_gate
    ]
    caption = f"On {best.photos} validation photos. {rule}"
    return tabulate(_TITLES[number - 1], caption, columns, trials, refused if is_last else [])


def _cost(trial: Trial, number: int) -> Cost:
    return trial.final_cost if number == len(_TITLES) and trial.final_cost else trial.cost


def _charts(record: Record, number: int) -> list[object]:
    accuracy = Quantity[Trial](
        record.measure, "%", lambda trial: 100 * trial.rounds[number - 1].accuracy, 100
    )
    size = Quantity[Trial]("size", "kB", lambda trial: _cost(trial, number).bytes / 1e3)
    latency = (
        Quantity[Trial]("latency", "ms, estimated", lambda trial: _cost(trial, number).milliseconds)
        if record.budget.max_ms
        else Quantity[Trial](
            "latency", "million instructions", lambda trial: (_cost(trial, number).instructions or 0) / 1e6
        )
    )
    trials = record.ranked(number)
    return [
        scatter(across, accuracy, trials, lambda trial: trial.candidate.name) for across in (size, latency)
    ]

"""An evaluation's tables."""

from operator import attrgetter
from typing import Any

from leafmobile.data.wording import counted
from leafmobile.evaluation.results import Evaluation
from leafmobile.evaluation.robustness import BLUR, BRIGHT, DARK, NOISE
from leafmobile.report import units
from leafmobile.report.table import Column, Table, tabulate


def _percent(heading: str, field: str) -> Column[Any]:
    return Column(heading, attrgetter(field), units.percent)


_PHOTOS: Column[Any] = Column("photos", attrgetter("count"), "{:,}".format)
_RATES = [_percent(heading, heading.lower()) for heading in ("precision", "recall", "specificity", "F1")]


def class_table(evaluation: Evaluation) -> Table:
    columns = [Column("class", attrgetter("label")), _PHOTOS, *_RATES]
    caption = "Each class against all the others. A cell is empty where there is nothing to divide by."
    return tabulate("By class", caption, columns, evaluation.classes)


def crop_table(evaluation: Evaluation) -> Table:
    columns = [
        Column("crop", attrgetter("crop")),
        _PHOTOS,
        _percent("accuracy", "accuracy"),
        _percent("right crop", "right_crop"),
        *_RATES,
    ]
    caption = "Accuracy needs the right disease too. The last four figures are means over the crop's classes."
    return tabulate("By crop", caption, columns, evaluation.crops)


def robustness_table(evaluation: Evaluation) -> Table:
    columns = [
        Column("change", attrgetter("change")),
        _percent("accuracy", "accuracy"),
        Column("95% interval", attrgetter("accuracy_interval"), units.interval),
        _percent("sure", "sure_share"),
    ]
    count = max((each.count for each in evaluation.robustness), default=0)
    drawn = f"a seeded draw of {count:,} of the " if count < evaluation.count else "the same "
    caption = (
        f"On {drawn}{counted(evaluation.count)}. Noise is Gaussian, of {NOISE} levels in 255; dark and "
        f"bright multiply by {DARK} and {BRIGHT}; blur is Gaussian, of {BLUR:.0%} of the side."
    )
    return tabulate("Robustness", caption, columns, evaluation.robustness)

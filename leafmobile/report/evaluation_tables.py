"""An evaluation's tables."""

from operator import attrgetter, itemgetter
from typing import Any

from leafmobile.evaluation.results import Evaluation
from leafmobile.evaluation.robustness import BLUR, BRIGHT, DARK, NOISE
from leafmobile.report import units
from leafmobile.report.table import Column, Table, tabulate
from leafmobile.util.wording import counted


def _percent(heading: str, field: str) -> Column[Any]:
    return Column(heading, attrgetter(field), units.percent)


_PHOTOS: Column[Any] = Column("photos", attrgetter("count"), "{:,}".format)
_AP = "{:.3f}".format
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


def finding_tables(evaluation: Evaluation) -> list[Table]:
    """Those that apply: healthy against diseased, a detector's boxes, and its time."""
    tables = []
    if evaluation.screening:
        headings = ("accuracy", "sensitivity", "specificity", "precision", "F1")
        caption = "Healthy against diseased, with diseased as positive. Any disease counts as right."
        columns = [_percent(heading, heading.lower()) for heading in headings]
        tables.append(tabulate("Healthy or diseased", caption, columns, [evaluation.screening]))
    if boxes := evaluation.boxes:
        columns = [Column("true boxes", attrgetter("count"), "{:,}".format)]
        columns += [Column(name, attrgetter(name.lower()), _AP) for name in ("AP", "AP50", "AP75")]
        columns += [_percent("proposals' recall", "proposal_recall")]
        caption = "COCO's average precision, and the true boxes that a proposal overlaps by an IoU of 0.5."
        tables.append(tabulate("Boxes", caption, columns, [boxes]))
        if len(by_class := boxes.ap50_by_class) > 1:
            columns = [Column("class", itemgetter(0)), Column("AP50", itemgetter(1), _AP)]
            tables.append(
                tabulate("Boxes by class", "The classes that have true boxes.", columns, [*by_class.items()])
            )
    if phases := evaluation.phase_milliseconds:
        columns = [Column("phase", itemgetter(0)), Column("ms", itemgetter(1), "{:.1f}".format)]
        caption = "CPU time for a photo after decoding, over all threads."
        tables.append(tabulate("Time by phase", caption, columns, [*phases.items()]))
    return tables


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

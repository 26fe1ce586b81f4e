"""An evaluation's report: one HTML page that needs no other file, and holds no absolute path."""

import base64
import os
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import numpy as np

from leafmobile.artifacts.run_folder import BUNDLED
from leafmobile.data.archives import folder_of
from leafmobile.evaluation.outcomes import Outcome
from leafmobile.evaluation.results import Evaluation
from leafmobile.inference.model import Model
from leafmobile.report.destination import require_replaceable, write_new_file
from leafmobile.report.evaluation_tables import class_table, crop_table, finding_tables, robustness_table
from leafmobile.report.page import render_page
from leafmobile.report.pictures import draw_heat_map
from leafmobile.util.files import require_folder, write_file
from leafmobile.util.progress import track

REPORT_FOLDER = Path("leafmobile-eval")

_PICTURE_SIDE = 256
_MOST_CLASSES = 60
_MOST_CONFUSIONS = 10


class _Picture(NamedTuple):
    outcome: Outcome
    name: str
    photo: str
    overlay: str
    method: str


def write_evaluation_report(
    evaluation: Evaluation,
    data: str | Path,
    model: Model,
    out: str | Path | None = None,
    *,
    overwrite: bool = False,
) -> Path:
    """Write the page to `out` if that ends in .html, and else under a new name in that folder."""
    out = Path(out) if out else _default_folder()
    check_destination(out, overwrite)
    root = folder_of(Path(data))
    model_name = "bundled" if model.path == BUNDLED else model.path.resolve().name
    page = _render(evaluation, root, model, model_name)
    if _is_page(out):
        write_file(out, page)
        return out
    return write_new_file(out, f"{model_name}-on-{root.resolve().name}", ".html", page)


def check_destination(out: Path, overwrite: bool) -> None:
    if _is_page(out):
        require_replaceable(out, overwrite)
    else:
        require_folder(out)


def _is_page(out: Path) -> bool:
    return out.suffix.lower() == ".html"


def _default_folder() -> Path:
    """A working folder that is not ours to write to must not make `eval` fail."""
    writable = os.access(Path.cwd(), os.W_OK) and not Path.cwd().is_relative_to(BUNDLED.parent.resolve())
    return REPORT_FOLDER if writable else Path(mkdtemp(prefix="leafmobile-"))


def _render(evaluation: Evaluation, root: Path, model: Model, model_name: str) -> str:
    shown = evaluation.mistakes + evaluation.examples
    pictures = [_picture(outcome, root, model) for outcome in track(shown, "Drawing heat maps")]
    confusion = np.array(evaluation.confusion)
    return render_page(
        "evaluation.html",
        result=evaluation,
        card=model.card,
        model=model_name,
        data=root.resolve().name,
        classes=class_table(evaluation),
        crops=crop_table(evaluation),
        findings=finding_tables(evaluation),
        robustness=robustness_table(evaluation),
        matrix_classes=_matrix_classes(confusion),
        confusions=_commonest_confusions(confusion),
        wrong=evaluation.count - int(confusion.trace()),
        mistakes=pictures[: len(evaluation.mistakes)],
        examples=pictures[len(evaluation.mistakes) :],
        method=pictures[0].method,
        unreadable=[_name_within(root, path) for path in evaluation.unreadable],
        made=f"leafmobile {version('leafmobile')}, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    )


def _picture(outcome: Outcome, root: Path, model: Model) -> _Picture:
    photo, overlay, method = draw_heat_map(model, outcome.file, outcome.predicted, _PICTURE_SIDE)
    return _Picture(outcome, _name_within(root, outcome.file), _inline(photo), _inline(overlay), method)


def _inline(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _name_within(root: Path, photo: Path) -> str:
    return photo.relative_to(root).as_posix() if photo.is_relative_to(root) else photo.name


def _matrix_classes(confusion: np.ndarray) -> list[int]:
    """Those that occur or are predicted; of too many to read, those in the most mistakes."""
    mentions = confusion.sum(0) + confusion.sum(1)
    by_mistakes = np.argsort(2 * confusion.diagonal() - mentions, kind="stable")
    return sorted(by_mistakes[mentions[by_mistakes] > 0][:_MOST_CLASSES].tolist())


def _commonest_confusions(confusion: np.ndarray) -> list[tuple[int, int]]:
    pairs = [(true, predicted) for true, predicted in np.argwhere(confusion).tolist() if true != predicted]
    return sorted(pairs, key=lambda pair: -confusion[pair])[:_MOST_CONFUSIONS]

"""`predict --csv`: the answers as a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path

from leafmobile.inference.model import Prediction
from leafmobile.report.table import to_csv
from leafmobile.util.files import require_ours, write_file

_OPENING = "\ufeff?file[,;]label[,;]confidence[,;]sure[,;]"


def check_destination(out: Path) -> None:
    require_ours(out, _OPENING, "--csv")


def write_predictions(
    predictions: Sequence[Prediction], out: str | Path, together: Prediction | None = None
) -> None:
    """A row for each photo. It replaces no file but an earlier one of its kind."""
    check_destination(Path(out))
    joint = {f"together_{key}": value for key, value in _answer(together).items()} if together else {}
    rows = [
        {"file": str(each.file), **_answer(each), "error": each.error, **joint}
        | {f"p({label})": round(probability, 4) for label, probability in each.probabilities.items()}
        for each in predictions
    ]
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    write_file(Path(out), to_csv(rows).encode("utf-8-sig"))


def _answer(prediction: Prediction) -> dict[str, object]:
    return {
        "label": prediction.label,
        "confidence": prediction.confidence and round(prediction.confidence, 4),
        "sure": "yes" if prediction.sure else "no",
        "reason": prediction.reason,
    }

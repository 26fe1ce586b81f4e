"""Whether an export may replace the file that has its name."""

from pathlib import Path

from leafmobile.artifacts.card import Card
from leafmobile.artifacts.checksums import sha256_of
from leafmobile.artifacts.exported_file import read_card
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.targets import Target
from leafmobile.util.checksum import ChecksumError
from leafmobile.util.errors import InputError


def require_replaceable(path: Path, target: Target, run: RunFolder, overwrite: bool) -> None:
    """A run replaces its own export. Another run's takes `overwrite`, and any other file stays."""
    if not path.exists():
        return
    try:
        card = read_card(target, path)
    except InputError as error:
        if path.parent.samefile(run.path):
            return  # this run's own export, which has been damaged
        if not isinstance(error, ChecksumError):
            raise InputError(
                f"{path} exists, and is not what this command writes. Move it, or give --out another folder."
            ) from error
        whose = "is damaged, and may be another run's"
    else:
        # Files from before release 0.5 do not name their weights.
        weights = card.export and card.export.weights_sha256
        same_weights = weights is None or weights == sha256_of(run.weights_file)
        if same_weights and _but_for_the_export(card) == _but_for_the_export(run.card()):
            return
        whose = "was exported from another run"
    if not overwrite:
        raise InputError(f"{path} {whose}. Give --out another folder, or add --overwrite.")


def _but_for_the_export(card: Card) -> dict[str, object]:
    """A file that was quantised again has its own figures and settings for that."""
    return card.model_dump(
        exclude={"export": True, "int8_parity": True, "training": {"int8", "float_budget"}}
    )

"""A run folder: what training leaves, and all that evaluation and export need."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self, get_args

from leafmobile.card import Card, Precision
from leafmobile.data.provenance import Provenance
from leafmobile.errors import InputError

if TYPE_CHECKING:
    from leafmobile.models.classifier import Classifier

BUNDLED = Path(__file__).parent / "bundled"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def open(cls, path: Path) -> Self:
        run = cls(path)
        if run.card_file.is_file():
            return run
        if not path.exists():
            raise InputError(f"There is no {path}. Give --model a run folder or an exported file.")
        if run.unfinished.path.is_dir():
            raise InputError(f"Training in {path} has not finished. Repeat its train command with --resume.")
        raise InputError(
            f"{path} is not a model. Give a folder that `leafmobile train` wrote, or an exported file."
        )

    @property
    def card_file(self) -> Path:
        """Written last, so a folder that has it is complete."""
        return self.path / "card.json"

    @property
    def weights_file(self) -> Path:
        return self.path / "weights.safetensors"

    @property
    def int8_file(self) -> Path:
        return self.path / "int8.safetensors"

    @property
    def data_file(self) -> Path:
        """The only file with local paths. It is never embedded, and a run works without it."""
        return self.path / "data.json"

    @property
    def history_file(self) -> Path:
        return self.path / "history.json"

    @property
    def files(self) -> list[Path]:
        """In the order that they are written."""
        return [self.data_file, self.int8_file, self.weights_file, self.history_file, self.card_file]

    @property
    def unfinished(self) -> "RunFolder":
        """Where training works, so that an earlier run stays whole until the new one is."""
        return RunFolder(self.path / ".training")

    def card(self) -> Card:
        return Card.from_json(self.card_file.read_bytes(), self.path)

    def classifier(self) -> "Classifier":
        from leafmobile.models import build_classifier  # imports torch
        from leafmobile.models.weights import load_weights

        card = self.card()
        model = build_classifier(card.architecture, len(card.labels), card.input_size, options=card.options)
        load_weights(model, self.weights_file)
        return model.eval()

    def provenance(self) -> Provenance | None:
        return Provenance.read(self.data_file) if self.data_file.exists() else None

    def export_path(self, folder: Path, precision: str, suffix: str) -> Path:
        """Named after the run, so that two runs can export to one folder."""
        return folder / f"{self.path.resolve().name}-{precision}{suffix}"

    def exports(self) -> list[Path]:
        """What `export` wrote into this folder."""
        stems = {self.export_path(self.path, precision, "").name for precision in get_args(Precision)}
        return [path for path in self.path.iterdir() if path.stem in stems]

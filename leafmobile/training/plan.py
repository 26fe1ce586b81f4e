"""What the user asked `train` for, kept beside the checkpoint so that `--resume` continues the same run."""

import hashlib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from leafmobile.card import Card
from leafmobile.errors import InputError
from leafmobile.models import DEFAULT_ARCHITECTURE, find_architecture
from leafmobile.run_folder import RunFolder
from leafmobile.settings import Settings
from leafmobile.training.schedule import FINE_TUNING_RATE, SCRATCH_RATE, default_epochs


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    arch: str = DEFAULT_ARCHITECTURE
    size: int = Field(default=224, ge=32, le=2048)
    epochs: int | None = Field(default=None, ge=1)
    batch_size: int = Field(default=32, ge=2)
    learning_rate: float | None = Field(default=None, gt=0)
    seed: int = Field(default=0, ge=0, lt=2**32)
    init: str = "imagenet"
    credits: list[str] = []

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Self:
        try:
            return cls(**options)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{_flag(first['loc'][0])} cannot be {first['input']}. {first['msg']}."
            ) from error

    @classmethod
    def of_finished(cls, card: Card) -> Self:
        return cls(
            arch=card.architecture, size=card.input_size, credits=card.credits, **card.training.model_dump()
        )

    def require_same(self, options: dict[str, Any], folder: Path) -> None:
        for name, value in options.items():
            if value != (planned := getattr(self, name)):
                began = f"without {_flag(name)}" if planned is None else f"with {_flag(name)} {planned}"
                raise InputError(
                    f"The run in {folder} began {began}. Leave that out, or choose another --out."
                )

    def first_weights(self) -> Path | None:
        if self.init in ("imagenet", "none"):
            return None
        path = Path(self.init)
        if not path.exists():
            raise InputError(f"There is no {path}. Give --init a run folder, a safetensors file, or none.")
        return RunFolder.open(path).weights_file if path.is_dir() else path

    def settings(self, training_photos: int) -> Settings:
        weights = self.first_weights()
        return Settings(
            epochs=self.epochs or default_epochs(training_photos),
            batch_size=self.batch_size,
            learning_rate=self.learning_rate or (SCRATCH_RATE if self.init == "none" else FINE_TUNING_RATE),
            seed=self.seed,
            bias_loss=find_architecture(self.arch).recipe.bias_loss,
            init=f"sha256:{hashlib.sha256(weights.read_bytes()).hexdigest()}" if weights else self.init,
        )


def _flag(name: object) -> str:
    return f"--{str(name).replace('_', '-')}"

"""The choices that decide what a training run produces."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

OptionValues = Mapping[str, bool | int | float | str]
"""Values for an architecture's own switches, by name."""


@dataclass(frozen=True)
class Recipe:
    """How an architecture trains unless the user says otherwise. None leaves the choice to the schedule."""

    size: int = 224
    init: Literal["imagenet", "none"] = "imagenet"
    epochs: int | None = None
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float | None = None
    weight_decay: float = 0.05
    label_smoothing: float = 0.05
    bias_loss: bool = False


class Settings(BaseModel):
    """With the same photos, these repeat a run. They go into the card, so they hold no path."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    epochs: int = Field(ge=1)
    batch_size: int = Field(ge=2)
    learning_rate: float = Field(gt=0)
    seed: int = Field(ge=0, lt=2**32)
    bias_loss: bool
    init: str
    """Where the first weights came from: `imagenet`, `none`, or `sha256:` and a weights file's hash."""

"""What an architecture provides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from leafmobile.artifacts.card import TaskName
from leafmobile.artifacts.settings import Recipe
from leafmobile.models.backbone import Backbone
from leafmobile.models.classifier import LinearClassifier
from leafmobile.models.network import Network


class Options(BaseModel):
    """An architecture's own switches. A subclass lists them, each with its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    INHERITED: ClassVar[tuple[str, ...]] = ()
    """Those that the weights of a run fit no other value of, so that `--init` takes them from it."""


@dataclass(frozen=True)
class Architecture:
    build: Callable[..., Network]
    """Called with the number of classes, the size, `pretrained=True` or `False`, and each option by name."""
    options: type[Options] = Options
    recipe: Recipe = field(default_factory=Recipe)
    size_multiple: int = 1
    task: TaskName = "classification"


def with_linear_head(backbone: Callable[..., Backbone]) -> Callable[..., Network]:
    """A `build` for a backbone that takes `pretrained` and the options."""
    return lambda classes, size, **options: LinearClassifier(backbone(**options), classes, size)

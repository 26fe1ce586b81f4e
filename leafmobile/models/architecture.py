"""What an architecture provides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn

from leafmobile.artifacts.settings import Recipe


class Backbone(Protocol):
    """A `torch.nn.Module` with timm's interface and no class layer."""

    pretrained_cfg: dict[str, Any]
    """Its `mean` and `std` say how the backbone wants pixels normalised."""

    def parameters(self) -> Iterator[nn.Parameter]: ...

    def forward_features(self, images: Tensor) -> Tensor:
        """Normalised images to the last feature map."""

    def forward_head(self, features: Tensor) -> Tensor:
        """The last feature map to one embedding per image."""


class Options(BaseModel):
    """An architecture's own switches. A subclass lists them, each with its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class Architecture:
    build: Callable[..., Any]
    """Called with `pretrained=True` or `False`, and each of its options by name. It gives a `Backbone`.

    A detector's is given the classes and the size first, and gives the whole network.
    """
    options: type[Options] = Options
    recipe: Recipe = field(default_factory=Recipe)
    size_multiple: int = 1

"""A task's part in training: its examples, its loss, and what it fits after the last epoch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from leafmobile.artifacts.card import Card, StudentRecord, TaskRecord
from leafmobile.artifacts.settings import Settings
from leafmobile.compiler.frontend.program import UnexportableError
from leafmobile.compiler.ir.graph import Graph
from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import Dataset, Photo, Split
from leafmobile.data.examples import Examples
from leafmobile.data.folds import Fold
from leafmobile.models.network import Network
from leafmobile.scoring.answers import ALWAYS_SURE, Thresholds
from leafmobile.scoring.metrics import Score
from leafmobile.scoring.risk import Coverage
from leafmobile.tasks.model import Model
from leafmobile.util.progress import note


class TrainingBatch(NamedTuple):
    inputs: tuple[np.ndarray, ...]
    """As the network's file takes them, but for their number."""
    targets: tuple[np.ndarray, ...]


class Objective(ABC):
    """What the training loop minimises."""

    train: Examples
    val: Examples
    measure = "accuracy"
    """The name of what `validate` gives beside the loss."""

    @property
    def strata(self) -> np.ndarray:
        """A number for each training example. An epoch draws each number equally often."""
        return self.train.targets

    @abstractmethod
    def draw(self, indices: np.ndarray, random: np.random.Generator) -> TrainingBatch:
        """These training examples, augmented."""

    @abstractmethod
    def loss(self, activations: Any, inputs: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor: ...

    @abstractmethod
    def batch_norm_inputs(self) -> Iterator[tuple[np.ndarray, ...]]:
        """A few training batches, the same at every call, to measure the batch norms' statistics on."""

    @abstractmethod
    def validate(self) -> tuple[Tensor, float]:
        """The loss and the accuracy on the validation examples."""


@dataclass(frozen=True)
class Finished:
    """What a run stores beside its float weights."""

    thresholds: Thresholds = ALWAYS_SURE
    scores: dict[str, Score] = field(default_factory=dict)
    coverage: Coverage | None = None
    record: TaskRecord | None = None
    student: StudentRecord | None = None

    def card(self, **fields: Any) -> Card:
        """With the card's other `fields`."""
        own = {name: getattr(self, name) for name in ("thresholds", "scores", "coverage", "student")}
        card = Card(**own, **fields)
        return card.with_record(self.record)


def trace_if_exportable(network: Network) -> Graph | None:
    """A network that cannot be exported still trains, as a baseline to compare with."""
    try:
        return network.trace()
    except UnexportableError as error:
        note(f"{error} This run will only serve `eval` and `predict`.")
        return None


class Teaching(NamedTuple):
    """What a task's `STUDENT` takes beside a learner's arguments."""

    open_teacher: Callable[[], Model]
    """Only the main process calls it."""
    key: str
    """It is the same for runs that would get the same answers to the same photos."""
    hold_out: bool
    """Whether some unlabelled photos stay out of training, although labelled ones validate."""
    learnt_among: Callable[[Sequence[Photo]], set[Path] | None]
    """The photos that the teacher trained on, or None if it keeps no record of them."""


class Learner(ABC):
    """For one run, on one data set."""

    classes: list[str]
    """Those that the network tells apart."""
    labels: list[str]
    """The card's."""

    @abstractmethod
    def __init__(self, listed: Dataset, scratch: Path) -> None:
        """The folder `scratch` outlasts a kill, and serves every fold."""

    @abstractmethod
    def prepare(self, cache: PixelCache, seed: int, fold: Fold | None) -> Dataset:
        """Decode the photos into the cache, and split them."""

    @abstractmethod
    def examples(self, network: Any, photos: Sequence[Photo], cache: PixelCache) -> Examples: ...

    @abstractmethod
    def objective(self, network: Any, examples: Mapping[Split, Any], settings: Settings) -> Objective: ...

    @abstractmethod
    def finish(self, network: Any, examples: Mapping[Split, Any], settings: Settings) -> Finished:
        """Complete the network, leave it on the CPU, and score it on each held-out split that is given."""

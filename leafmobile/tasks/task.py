"""What a task provides. It does without PyTorch, which only its networks, learner and importer need."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from leafmobile.artifacts.card import Card, TaskRecord
from leafmobile.artifacts.graph_file import load_graph
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.compiler.verify import Runner
from leafmobile.data.dataset import Dataset, Photo
from leafmobile.imaging.pixels import Pixels
from leafmobile.imaging.preprocessing import PartialPreprocessing
from leafmobile.models import build_network
from leafmobile.scoring.parity import Parity
from leafmobile.tasks.model import Model
from leafmobile.util.wording import counted

if TYPE_CHECKING:
    from leafmobile.models.network import Network
    from leafmobile.tasks.importer import Source

Batches = Callable[[str], Iterable[Pixels]]
"""The images on which two forms of a network are compared. Takes the words to show beside its progress."""
Agreement = Literal["values", "pattern"] | None
"""What must be alike in an output on two machines."""


class Comparison(ABC):
    """What two forms of a network make of the same images."""

    @abstractmethod
    def parity(self, card: Card, photos: Sequence[Photo] | None) -> Parity:
        """The images are the `photos` as they are, and then in each further view. Made-up ones have None."""

    def refitted(self, card: Card, photos: Sequence[Photo]) -> Card:
        """With any thresholds that the second form needs of its own."""
        return card


class Task(ABC):
    NAME: ClassVar[str]
    """As a card has it."""
    RECORD: ClassVar[type[TaskRecord] | None] = None
    MODEL: ClassVar[type[Model]]
    LEARNER: ClassVar[str | None] = None
    """Where its `Learner` is, as `module:class`. That and `IMPORTER` are imported when they are used."""
    STUDENT: ClassVar[str | None] = None
    """Its `Learner` for a run with a teacher."""
    IMPORTER: ClassVar[str | None] = None
    ARCHITECTURES_OF: ClassVar[str | None] = None
    """The task whose architectures it trains, where it has none of its own."""
    INPUTS: ClassVar[Mapping[str, str]] = {}
    """What its file takes beside the image, with each one's meaning."""
    LABELS: ClassVar[Literal["one", "several"] | None] = None
    """How many it gives a whole photo, each with its probability. None if it gives something else."""
    METRIC: ClassVar[str | None] = None
    """What stands for its accuracy, where that is not the share of photos that are right."""
    IN_APPS: ClassVar[bool] = False
    """Whether the apps have its host code."""
    TIMING_NOTES: ClassVar[tuple[str, ...]] = ()
    """What a reader of its network's latency should know."""
    UNSUPPORTED_SETTINGS: ClassVar[tuple[str, ...]] = ()
    DISTRIBUTED: ClassVar[bool] = True
    """Whether several processes can train together."""

    def view(self, dataset: Dataset) -> Dataset:
        """A data set as the task sees it."""
        return dataset

    def opened(
        self, open_with: Callable[[PartialPreprocessing], "Source"], given: PartialPreprocessing
    ) -> "Source":
        """A model to import. A task may know how some kinds of model want their photos."""
        return open_with(given)

    def classes(self, card: Card) -> int:
        """How many its network tells apart."""
        return len(card.labels)

    def answers(self, card: Card) -> list[str]:
        """The names that it can give a photo, for which a guide has advice."""
        return card.labels

    def agreement_in(self, card: Card, output: str) -> Agreement:
        return "values"

    def adapted(self, network: "Network") -> "Network":
        """A newly built network, as this task uses it."""
        return network

    def network(self, run: RunFolder) -> "Network":
        from leafmobile.models.imported import ImportedNetwork
        from leafmobile.models.weights import load_weights

        card = run.card()
        if card.imported:
            return ImportedNetwork(load_graph(run.weights_file), card.preprocessing).eval()
        network = build_network(
            card.architecture, self.classes(card), card.preprocessing.height, options=card.options
        )
        return load_weights(self.adapted(network), run.weights_file).eval()

    def network_inputs(self, card: Card, batch: Pixels) -> tuple[np.ndarray, ...]:
        return (batch,)

    def untrained_record(self, network: "Network") -> TaskRecord | None:
        """A stand-in for what training would put into the card."""
        return None

    def figures(self, card: Card, split: str) -> dict[str, float]:
        """Its own, beside the card's scores."""
        return {}

    def describe(self, card: Card) -> str:
        """How a new run did."""
        if score := card.scores.get("val"):
            return f"{score.accuracy:.1%} right on {counted(score.count, 'validation photo')}"
        return f"{counted(len(card.labels), 'class')}; accuracy was not measured"

    @abstractmethod
    def outputs(self, card: Card) -> dict[str, str]:
        """Those of its file in order, with each one's meaning."""

    @abstractmethod
    def compare_with(self, reference: Runner, card: Card, batches: Batches) -> Callable[[Runner], Comparison]:
        """Runs the reference once, for any number of other forms to be compared with it."""

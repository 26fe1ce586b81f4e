"""The card: the one versioned record that training writes and everything else reads."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    computed_field,
    field_validator,
)

from leafmobile.artifacts.checksums import sha256_of
from leafmobile.artifacts.migrations import migrate_card
from leafmobile.artifacts.settings import OptionValues, Settings
from leafmobile.compiler.backends.backend import Precision
from leafmobile.compiler.signature import Preprocessing
from leafmobile.data.class_map import ClassMap
from leafmobile.data.labels import labels_by_crop
from leafmobile.scoring.answers import Thresholds
from leafmobile.scoring.metrics import Score
from leafmobile.scoring.parity import Parity
from leafmobile.scoring.risk import Coverage
from leafmobile.util.errors import InputError
from leafmobile.util.text import plain
from leafmobile.util.wording import counted

FORMAT_VERSION = 6


class Record(BaseModel):
    # With unknown keys ignored, a damaged key would silently give its field the default.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ExportRecord(Record):
    target: str
    precision: Precision
    float_layers: list[str]
    """In an int8 file, the convolutions and linear layers that compute in float on purpose."""
    weights_sha256: str | None = None
    """Of the run's weights file."""


class ImportRecord(Record):
    """Of a model that was trained elsewhere, and so cannot be built again by its architecture's name."""

    parameters: int
    macs: int
    has_familiarity: bool
    """Without it, the output of that name is always 1."""
    risk: float
    """The share of wrong sure answers that the thresholds aim to stay under."""


class StudentRecord(Record):
    """A distilled float model beside its teacher, on held-out photos."""

    unlabelled: int
    """The photos without a label that it learnt from."""
    count: int
    """The held-out photos, with or without labels, less any that the teacher has likely learnt."""
    agreement: float
    shortfall: float
    """The share of those photos that only the teacher gets right, less that which only the student does.

    For a photo with no label, the teacher's mean over its views says how likely each is to be right.
    """
    teacher_accuracy: float | None = None
    """On the validation photos, where they have labels."""

    def describe(self) -> str:
        return (
            f"It agrees with its teacher on {self.agreement:.1%} of {counted(self.count, 'held-out photo')}."
        )


class TaskRecord(Record):
    """What a task's host code needs beside the network."""

    KEY: ClassVar[str]
    """Under which a card holds it."""


R = TypeVar("R", bound=TaskRecord)


class Card(Record):
    """Any key beside these is its task's record, which `tasks.task_of` checks."""

    model_config = ConfigDict(extra="allow")

    format_version: int = Field(default=FORMAT_VERSION, ge=FORMAT_VERSION)
    run_id: str = ""
    """The same in a run and in every file that is exported from it, however that is quantised."""
    task: str = "classification"
    architecture: str
    options: OptionValues = {}
    has_exemplars: bool = False
    """Only a LeafNet from 0.4.0 has them. They count towards its parameters and MACs."""
    labels: list[str]
    joins_near_twins: bool = False
    """A run from before 0.6.0 took names such as `roña` and `rona` for one class, and still does."""
    class_map: ClassMap = {}
    """From the class names of the data sets that it was trained on to `labels`."""
    preprocessing: Preprocessing
    thresholds: Thresholds
    """For a sure answer. They are 0 where every answer counts as sure."""
    coverage: Coverage | None = None
    """Where there were labelled validation photos, in runs from 0.5.0 on."""
    training: Settings | None = None
    imported: ImportRecord | None = None
    student: StudentRecord | None = None
    training_sample: list[str] = []
    """The hashes of a few training photos, by which `eval` recognises the set."""
    inherited_sample: list[str] = []
    """The same for other sets, which its teacher or the run of its first weights had learnt."""
    scores: dict[str, Score] = {}
    """The float model's figures, by split."""
    float_budget: float | None = None
    """The most that its user allowed this int8 graph, which `export` may make too. None is no limit."""
    int8_parity: Parity | None = None
    """The quantised graph against the float model, on the validation photos."""
    credits: list[str] = []
    tools: dict[str, str] = {}
    export: ExportRecord | None = None

    @field_validator("labels")
    @classmethod
    def _differ(cls, labels: list[str]) -> list[str]:
        if len(set(labels)) < len(labels):
            raise ValueError("two classes have one name")
        return labels

    @computed_field  # type: ignore[prop-decorator]
    @property
    def input_size(self) -> int | tuple[int, int]:
        """The side of a square input, or else its height and width."""
        height, width = self.preprocessing.height, self.preprocessing.width
        return height if height == width else (height, width)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def crops(self) -> dict[str, list[str]]:
        """The labels of each crop that they name."""
        return labels_by_crop(self.labels)

    @property
    def learnt_sample(self) -> list[str]:
        return self.training_sample + self.inherited_sample

    @property
    def chosen_healthy(self) -> list[str]:
        """The labels that `train --healthy` named. With none, their names decide."""
        return self.training.healthy if self.training else []

    @property
    def risk(self) -> float | None:
        """None for a run from before release 0.5, whose thresholds followed another rule."""
        origin = self.training or self.imported
        return origin.risk if origin else None

    @property
    def flattens(self) -> bool:
        """Whether a classifier's probabilities even out as its familiarity falls."""
        return self.risk is not None and (not self.imported or self.imported.has_familiarity)

    def with_run_id(self, weights: Path) -> Self:
        """A hash and not a random number, so that a seed repeats a run to the byte."""
        digest = hashlib.sha256((sha256_of(weights) + self.to_json()).encode())
        return self.model_copy(update={"run_id": digest.hexdigest()[:16]})

    @property
    def record_keys(self) -> set[str]:
        return set(self.model_extra or ())

    def record(self, kind: type[R]) -> R:
        with _refusing_damage("the model"):
            return kind.model_validate((self.model_extra or {})[kind.KEY])

    def with_record(self, record: TaskRecord | None) -> Self:
        return self.model_copy(update={record.KEY: record.model_dump(mode="json")} if record else {})

    def to_json(self) -> str:
        optional = (
            "has_exemplars",
            "joins_near_twins",
            "training",
            "imported",
            "student",
            "inherited_sample",
        )
        absent = {name for name in optional if not getattr(self, name)}
        return self.model_dump_json(indent=2, exclude=absent) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, source: object) -> Self:
        """Parse a card; `source` names where it came from in an error."""
        with _refusing_damage(source):
            fields = json.loads(text)
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{source} was written by a newer leafmobile. Upgrade leafmobile to open it."
                )
            fields = migrate_card(fields)
            for derived in cls.model_computed_fields:
                fields.pop(derived, None)
            card = cls.model_validate(fields)
            if (card.training is None) == (card.imported is None):
                raise ValueError("a card has either `training` or `imported`")
            return card


@contextmanager
def _refusing_damage(source: object) -> Iterator[None]:
    try:
        yield
        return
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except KeyError as error:
        cause = f"{error} is missing"
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        cause = str(error)
    raise InputError(f"The card of {source} is damaged ({plain(cause)}). Restore it from a copy.")


def tool_versions(*packages: str) -> dict[str, str]:
    return {package: version(package) for package in packages}

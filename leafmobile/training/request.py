"""What the user asked of `train`, from keywords and a config file, and the plan that follows from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from leafmobile.artifacts.card import Card
from leafmobile.inference.labels import read_labels
from leafmobile.models import (
    DEFAULT_ARCHITECTURE,
    EVERY_ARCHITECTURE,
    complete_options,
    find_architecture,
    require_size,
)
from leafmobile.tasks import find_task
from leafmobile.tasks.task import Task
from leafmobile.training.config_file import read_config, read_toml
from leafmobile.training.plan import HASHED, Plan, is_path, require_given, run_named, without_paths
from leafmobile.training.schedule import USUAL_WEIGHT_DECAY
from leafmobile.util import distributed
from leafmobile.util.errors import InputError, did_you_mean

Record = TypeVar("Record", bound=BaseModel)

TEACHER_OPTIONS = ("labels", "teacher_size", "mean", "std", "center_crop", "interpolation")
"""Keywords that describe a teacher which another tool converted."""


class Request(BaseModel):
    data: list[Path] = []
    out: Path | None = None
    resume: bool = False
    overwrite: bool = False
    class_map: dict[str, Any] = {}
    """As it was written. The plan has it spelt out."""
    choices: dict[str, Any]
    """The plan's other fields, as far as they were given."""

    @classmethod
    def gather(cls, keywords: Mapping[str, Any], config: Path | None) -> Self:
        """Keywords win over the config file. None means that one was not given."""
        names = (*cls.model_fields, *Plan.model_fields, *TEACHER_OPTIONS)
        known = [name for name in names if name != "choices"]
        filed = read_config(config) if config else {}
        for options, source in [(filed, config), (keywords, "train")]:
            if unknown := [name for name in options if name not in known]:
                raise InputError(
                    f"{source} has an unknown option '{unknown[0]}'.{did_you_mean(unknown[0], known)} "
                    "`leafmobile train --help` lists them."
                )
        given = filed | {name: value for name, value in keywords.items() if value not in (None, (), [])}
        if isinstance(filed.get("options"), dict):
            given["options"] = filed["options"] | dict(given["options"])
        described = {name: given.pop(name) for name in TEACHER_OPTIONS if name in given}
        if described and not given.get("teacher"):
            flag = _flag(min(described))
            hint = " To choose your photos' labels, give --label-source." if flag == "--labels" else ""
            raise InputError(f"{flag} describes a --teacher that another tool converted. Leave it out.{hint}")
        if described:
            given["teacher_options"] = dict(given.get("teacher_options", {})) | _spelt_out(described)
        for name, value in given.items():
            if name in ("data", "credits") and isinstance(value, str | Path):
                given[name] = [value]
            elif name in ("label_source", "healthy", "unlabelled") and isinstance(value, str | Path):
                given[name] = [str(value)]
            elif name == "unlabelled" and isinstance(value, list | tuple):
                given[name] = list(map(str, value))
            elif name == "class_map" and not isinstance(value, Mapping):
                given[name] = read_toml(Path(str(value)))
            elif isinstance(value, Path):
                given[name] = str(value)
        choices = {name: value for name, value in given.items() if name not in cls.model_fields}
        request = _validated(cls, given | {"choices": choices})
        if not request.sets:
            raise InputError("There are no photos to train on. Give DATA, or `data` in the --config file.")
        return request

    @property
    def sets(self) -> list[Path]:
        """The data, or else the unlabelled photos."""
        return self.data or list(map(Path, self.choices.get("unlabelled", ())))

    @property
    def folder(self) -> Path:
        return self.out or Path("runs", "+".join(root.resolve().stem for root in self.sets))


def _spelt_out(described: Mapping[str, Any]) -> dict[str, Any]:
    """As `load` takes them, and as they read back from a file: with no path and no tuple."""
    options = {name.removeprefix("teacher_"): value for name, value in described.items()}
    if "labels" in options:
        options["labels"] = read_labels(options["labels"])
    return {name: list(value) if isinstance(value, tuple) else value for name, value in options.items()}


def make_plan(choices: Mapping[str, Any]) -> Plan:
    """The architecture's recipe, with `choices` in place of its own."""
    earlier = None if "arch" in choices else _card_to_start_from(choices.get("init"))
    arch = (
        earlier.architecture
        if earlier
        else str(choices.get("arch") or _default_architecture(choices.get("task")))
    )
    architecture = find_architecture(arch)
    defaults = {
        "arch": arch,
        "task": earlier.task if earlier else find_task(architecture.task).NAME,
        "int8": not choices.get("folds"),
    }
    given = _validated(Plan, architecture.recipe.model_dump() | defaults | dict(choices))
    shape = architecture.options.INHERITED
    inherited = {name: value for name, value in earlier.options.items() if name in shape} if earlier else {}
    options = complete_options(arch, {**inherited, **given.options})
    recipe = architecture.recipe_with(options)
    if given.optimizer != recipe.optimizer:
        # A rate and a decay that suit one optimiser ruin the other's run.
        defaults |= {"learning_rate": None, "weight_decay": USUAL_WEIGHT_DECAY[given.optimizer]}
    if given.init == "none" and recipe.freeze:
        # Such a recipe is made to spare pretrained weights.
        defaults |= {"freeze": 0, "learning_rate": None, "head_pace": 1}
    return _validated(Plan, recipe.model_dump() | defaults | dict(choices) | {"options": options})


def task_for(plan: Plan) -> Task:
    own = find_task(find_architecture(plan.arch).task)
    if plan.task in (None, own.NAME, find_architecture(plan.arch).task):
        return own
    if (task := find_task(str(plan.task))).ARCHITECTURES_OF != own.NAME:
        raise InputError(f"{plan.arch} cannot be trained for {plan.task}. Leave out --arch or --task.")
    return task


def _default_architecture(task: object) -> str:
    own = (name for name, each in EVERY_ARCHITECTURE.items() if task == find_task(each.task).NAME)
    return next(own, DEFAULT_ARCHITECTURE)


def require_trainable(plan: Plan) -> None:
    """What can be told without the photos or the network."""
    architecture, task = find_architecture(plan.arch), task_for(plan)
    require_size(plan.arch, plan.size)
    for name in task.UNSUPPORTED_SETTINGS:
        if getattr(plan, name) != getattr(architecture.recipe, name, None):
            raise InputError(f"{_flag(name)} is not for {task.NAME}. Leave it out for {plan.arch}.")
    if plan.is_taught and not task.STUDENT:
        option = "--teacher" if plan.teacher else "--unlabelled"
        raise InputError(f"{option} is not for {task.NAME}. Leave it out for {plan.arch}.")
    for photos in plan.unlabelled:
        require_given("unlabelled", photos)
    if plan.teacher:
        require_given("teacher", plan.teacher)
    if distributed.world_size() > 1 and not task.DISTRIBUTED:
        raise InputError(f"{plan.arch} trains in one process. Start it without torchrun.")
    plan.settings(training_photos=1)


def require_same(plan: Plan, choices: Mapping[str, Any], folder: Path) -> None:
    """Refuse to take a run that began with `plan` for one with other `choices`."""
    asked = _validated(Plan, plan.model_dump() | dict(choices))
    for name in sorted(choices.keys() - {"device"}, key=lambda name: (name != "arch", name)):
        planned, value = getattr(plan, name), getattr(asked, name)
        if name == "options":
            planned = complete_options(plan.arch, planned)  # an earlier release had fewer
            value = complete_options(plan.arch, {**planned, **value})
        elif name in HASHED and planned and not is_path(planned):
            value = without_paths({name: value})[name]
        if value != planned:
            raise InputError(
                f"The run in {folder} began {_began(name, planned)}. Leave that out, or choose another --out."
            )


def _card_to_start_from(init: object) -> Card | None:
    """A run's weights fit its own architecture, whatever the default has become since."""
    if isinstance(init, str) and (run := run_named(init)) and run.card_file.is_file():
        if run.card().imported:
            raise InputError(f"{run.path} was imported, and cannot be trained on. Give it as --teacher.")
        return run.card()
    return None


def _began(name: str, planned: object) -> str:
    if isinstance(planned, Mapping) and name == "options":
        return "with " + " ".join(f"--option {key}={str(value).lower()}" for key, value in planned.items())
    if name == "teacher_options":
        return "with other labels or preprocessing for its --teacher"
    if planned in (None, []):
        return f"without {_flag(name)}"
    if isinstance(planned, list):
        return "with " + " ".join(f"{_flag(name)} {each}" for each in planned)
    return f"with another {_flag(name)}" if name == "class_map" else f"with {_flag(name)} {planned}"


def _validated(kind: type[Record], fields: Mapping[str, Any]) -> Record:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{_flag(first['loc'][0])} cannot be {first['input']}. {first['msg']}.") from error


def _flag(name: object) -> str:
    singular = {"credits": "credit", "options": "option"}.get(str(name), str(name))
    return f"--{singular.replace('_', '-')}"

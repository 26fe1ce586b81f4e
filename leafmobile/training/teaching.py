"""A run's teacher: the model that its user names, or a larger one that is trained first."""

from pathlib import Path
from typing import Any, cast

from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.data.labels import UNKNOWN_CLASS, indices_of
from leafmobile.inference.foreign import ForeignOptions
from leafmobile.inference.model import open_model
from leafmobile.models import build_network
from leafmobile.tasks import task_of
from leafmobile.tasks.model import Model
from leafmobile.training.plan import Plan, run_named, weights_named
from leafmobile.training.request import make_plan
from leafmobile.training.schedule import default_epochs
from leafmobile.util.errors import InputError
from leafmobile.util.progress import quietly
from leafmobile.util.wording import some

FIRST_TEACHER: dict[str, Any] = {
    "arch": "mobilenetv3-large",
    "size": 224,
    "epochs": 15,
    "learning_rate": 1e-3,
    "head_pace": 1,
}
_SHARED = {"seed", "augmentation", "label_source", "group", "healthy", "class_map", "device"}


def open_teacher(path: str | Path, options: dict[str, Any]) -> Model:
    """PyTorch does not start until a run gives its first answer."""
    weights_named("teacher", str(path))
    try:
        with quietly():
            teacher = open_model(path, **cast(ForeignOptions, options))
    except InputError as error:
        # Here --size is the student's.
        raise InputError(str(error).replace("--size", "--teacher-size")) from error
    if not task_of(teacher.card).STUDENT:
        raise InputError(f"{path} is for {teacher.card.task}, and a teacher is a classifier. Choose another.")
    return teacher


def require_classes(teacher: Model, labels: list[str]) -> None:
    known = teacher.card.labels
    if lacking := [
        each for each, at in zip(labels, indices_of(labels, known), strict=True) if at == UNKNOWN_CLASS
    ]:
        raise InputError(
            f"The teacher {teacher.path} has no class {some(lacking)}; its classes are {some(known)}. Rename "
            "the data's classes with a --class-map. If the folders are no classes, give them as --unlabelled."
        )


def first_teachers_plan(student: Plan, photos: int) -> Plan:
    """With the student's splits. A student that is as large already is taught by one of its own kind."""
    followed = None if student.folds else run_named(student.init)
    own = {"arch": student.arch, "options": student.options, "size": student.size, "init": student.init}
    larger = FIRST_TEACHER | {"size": max(FIRST_TEACHER["size"], student.size)}
    plan = make_plan(
        student.model_dump(include=_SHARED)
        | max(own, larger, key=_parameters)
        | {"splits_from": student.splits_from or _with_splits(followed), "int8": False}
    )
    limits = student.epochs, plan.epochs, default_epochs(photos, plan.init != "none")
    return plan.model_copy(update={"epochs": min(filter(None, limits))})


def _with_splits(run: RunFolder | None) -> str | None:
    return str(run.path) if run and run.card_file.is_file() and run.data_file.is_file() else None


def _parameters(choices: dict[str, Any]) -> int:
    network = build_network(choices["arch"], 2, choices["size"], options=choices.get("options"))
    return sum(each.numel() for each in network.parameters())

"""Classification and detection, behind the one interface of `task.Task`. Only `TASKS` tells them apart."""

from leafmobile.artifacts.card import TaskName
from leafmobile.tasks.classification.task import Classification
from leafmobile.tasks.detection.task import Detection
from leafmobile.tasks.task import Task

TASKS: dict[TaskName, Task] = {"classification": Classification(), "detection": Detection()}

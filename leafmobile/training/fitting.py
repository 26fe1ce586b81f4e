"""From a plan and its photos to fitted weights: the part of a run that every process of a team does."""

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import torch

from leafmobile.artifacts.detector_record import DetectorRecord
from leafmobile.artifacts.run_folder import RunFolder
from leafmobile.artifacts.settings import Settings
from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import SPLITS, Dataset, Split
from leafmobile.data.examples import Examples
from leafmobile.data.folds import Fold
from leafmobile.data.prepare import prepare_for_training
from leafmobile.data.provenance import Provenance
from leafmobile.models import EVERY_ARCHITECTURE, Network, build_network
from leafmobile.models.baselines import BASELINES
from leafmobile.models.classifier import Classifier
from leafmobile.models.weights import load_backbone
from leafmobile.scoring.metrics import Score
from leafmobile.tasks.classification.finish import trace_if_exportable
from leafmobile.tasks.classification.teacher import Teacher
from leafmobile.tasks.outcome import Finished
from leafmobile.training.checkpoint import Epoch
from leafmobile.training.leaks import require_unseen_by_init, require_unseen_by_teacher
from leafmobile.training.loop import Trainer
from leafmobile.training.plan import NAMED_INITS, Plan, run_named, weights_named
from leafmobile.training.search import Search, search_and_tune
from leafmobile.training.workspace import Workspace
from leafmobile.util import distributed
from leafmobile.util.errors import InputError

NetworkT = TypeVar("NetworkT", bound=Network)


@dataclass(frozen=True)
class Fitted(Generic[NetworkT]):
    model: NetworkT
    labels: list[str]
    examples: dict[Split, Examples]
    provenance: Provenance
    settings: Settings
    history: list[Epoch]
    search: Search | None


class Trained(NamedTuple):
    fitted: Fitted
    finished: Finished
    scores: dict[str, Score]
    detector: DetectorRecord | None = None


def fit(
    plan: Plan, fold: Fold | None, listed: Dataset, cache: PixelCache, workspace: Workspace
) -> Fitted[Classifier]:
    # Before the photos are decoded, so that a wrong name or a missing network shows at once.
    teacher = Teacher(_teachers_run(plan.teacher), listed.labels) if plan.teacher else None
    model = first_model(
        plan, max(len(listed.labels), 1), distributed.is_main_process() and not workspace.checkpoint.exists()
    )

    dataset = prepare_for_training(listed, cache, plan.seed, fold)
    provenance = record_split(plan, listed, dataset, workspace, teacher)

    examples = {split: Examples(dataset.split(split), dataset.labels, cache) for split in SPLITS}
    settings = distributed.broadcast(lambda: plan.settings(len(examples["train"])))
    trainer = Trainer(model, examples["train"], examples["val"], settings, teacher)
    history = trainer.fit(workspace.checkpoint)
    search = search_and_tune(trainer, workspace.draft.path)
    return Fitted(model, dataset.labels, examples, provenance, settings, history, search)


def record_split(
    plan: Plan, listed: Dataset, dataset: Dataset, workspace: Workspace, teacher: Teacher | None = None
) -> Provenance:
    provenance = Provenance.of(dataset)
    if distributed.broadcast(provenance.contents) != provenance.contents():
        raise InputError(f"The photos in {dataset.place} differ from the first machine's. Copy those here.")
    if distributed.is_main_process():
        if teacher:
            require_unseen_by_teacher(teacher.run, listed, provenance)
        if earlier := run_named(plan.init):
            require_unseen_by_init(earlier, listed, provenance)
        workspace.record_photos(provenance, dataset.place)
    return provenance


def first_model(plan: Plan, classes: int, with_weights: bool) -> Any:
    """Without weights where a checkpoint or the leader will bring them."""
    torch.manual_seed(plan.seed)
    pretrained = with_weights and plan.init == "imagenet"
    model: Any = build_network(plan.arch, classes, plan.size, pretrained, plan.options)
    if with_weights and plan.init not in NAMED_INITS:
        load_backbone(model, weights_named("init", plan.init))
    if with_weights and plan.int8 and (plan.arch in BASELINES or plan.arch not in EVERY_ARCHITECTURE):
        trace_if_exportable(model)  # says so now, and not after the last epoch
    return model


def _teachers_run(teacher: str) -> RunFolder:
    return RunFolder(weights_named("teacher", teacher).parent)

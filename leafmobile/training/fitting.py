"""From a plan and its photos to fitted weights: the part of a run that every process does."""

from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name

import torch

from leafmobile.artifacts.settings import Settings
from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import SPLITS, Dataset, Split
from leafmobile.data.examples import Examples
from leafmobile.data.folds import Fold
from leafmobile.data.provenance import Provenance
from leafmobile.models import BASELINES, EVERY_ARCHITECTURE, build_network
from leafmobile.models.network import Network
from leafmobile.models.weights import load_backbone
from leafmobile.tasks.learner import Learner, Teaching, trace_if_exportable
from leafmobile.tasks.model import Model
from leafmobile.training.checkpoint import Epoch
from leafmobile.training.earlier_splits import with_earlier_splits
from leafmobile.training.hardware import Hardware, best_hardware
from leafmobile.training.leaks import EarlierRun, learnt_by, require_unseen
from leafmobile.training.loop import Trainer
from leafmobile.training.plan import NAMED_INITS, Plan, run_named, weights_named, without_path
from leafmobile.training.request import task_for
from leafmobile.training.schedule import side_in
from leafmobile.training.search import Search, search_and_tune
from leafmobile.training.teaching import open_teacher
from leafmobile.training.workspace import Workspace
from leafmobile.util import distributed
from leafmobile.util.errors import InputError


@dataclass(frozen=True)
class Fitted:
    model: Network
    learner: Learner
    examples: dict[Split, Examples]
    """With test examples only in a cross-validation."""
    dataset: Dataset
    provenance: Provenance
    inherited_sample: list[str]
    settings: Settings
    history: list[Epoch]
    measure: str
    """What the epochs were validated by."""
    search: Search | None


def fit(
    plan: Plan,
    fold: Fold | None,
    listed: Dataset,
    cache: PixelCache,
    workspace: Workspace,
    until: int | None = None,
) -> Fitted:
    """With `until`, only that many epochs are trained, and the checkpoint holds them."""
    # Before the photos are decoded, so that a wrong name or a missing network shows at once.
    hardware = best_hardware(plan.device)
    teaching = _teaching(plan, workspace, hardware) if plan.is_taught else None
    listed = with_earlier_splits(listed, plan, workspace.draft if workspace.checkpoint.exists() else None)
    learner = _learner(plan, listed, workspace, teaching)
    with_weights = distributed.is_main_process() and not workspace.checkpoint.exists()
    model = _first_model(plan, max(len(learner.classes), 1), with_weights)

    dataset = learner.prepare(cache, plan.seed, fold)
    provenance = Provenance.of(dataset, cache.audit.fingerprints if cache.audit else {})
    inherited = _record_split(plan, listed, provenance, workspace, teaching)

    splits = [split for split in SPLITS if fold or split != "test"]
    examples = {split: learner.examples(model, dataset.split(split), cache) for split in splits}
    settings = distributed.broadcast(lambda: plan.settings(len(examples["train"])))
    trainer = Trainer(model, learner.objective(model, examples, settings), settings, hardware)
    history = trainer.fit(workspace.checkpoint, until)
    search = None if until else search_and_tune(trainer, workspace.draft.path)
    # As it will be loaded, so that the card's figures are the stored model's to the last digit.
    model.to(memory_format=torch.contiguous_format)
    measure = trainer.objective.measure
    return Fitted(
        model, learner, examples, dataset, provenance, inherited, settings, history, measure, search
    )


def _learner(plan: Plan, listed: Dataset, workspace: Workspace, teaching: Teaching | None) -> Learner:
    task = task_for(plan)
    if teaching:
        return resolve_name(str(task.STUDENT))(listed, workspace.scratch, teaching)
    return resolve_name(str(task.LEARNER))(listed, workspace.scratch)


def _teaching(plan: Plan, workspace: Workspace, hardware: Hardware) -> Teaching:
    path = plan.teacher or str(workspace.first_teacher)

    @cache
    def opened() -> Model:
        teacher = open_teacher(path, plan.teacher_options)
        if network := teacher.network:
            network.to(hardware.device)
        return teacher

    key = distributed.broadcast(lambda: f"{without_path('teacher', path)} {plan.teacher_options}")
    return Teaching(opened, key, plan.hold_out, lambda photos: learnt_by(opened(), photos))


def _record_split(
    plan: Plan, listed: Dataset, provenance: Provenance, workspace: Workspace, teaching: Teaching | None
) -> list[str]:
    """Returns the card's `inherited_sample`, in the main process."""
    if distributed.broadcast(provenance.contents) != provenance.contents():
        raise InputError(f"The photos in {listed.place} differ from the first machine's. Copy those here.")
    if not distributed.is_main_process():
        return []
    sources = {"--teacher": teaching.open_teacher() if teaching else None, "--init": run_named(plan.init)}
    sample: set[str] = set()
    for option, source in sources.items():
        if source:
            require_unseen(earlier := EarlierRun.of(source), option, listed, provenance)
            provenance = provenance.inheriting(earlier.provenance or Provenance([]))
            sample.update(earlier.sample)
    workspace.record_photos(provenance, listed.place)
    return sorted(sample - provenance.hashes("train"))


@torch.no_grad()
def _require_any_size(model: Network, plan: Plan) -> None:
    side = side_in(0, 2, plan.size, plan.first_size)
    try:
        model.eval().activations(torch.zeros(1, 3, side, side))
    except (AssertionError, RuntimeError) as error:
        raise InputError(f"{plan.arch} takes photos of one size only. Leave out --first-size.") from error


def _first_model(plan: Plan, classes: int, with_weights: bool) -> Network:
    """Without weights where a checkpoint or the main process will bring them."""
    torch.manual_seed(plan.seed)
    pretrained = with_weights and plan.init == "imagenet"
    model = task_for(plan).adapted(build_network(plan.arch, classes, plan.size, pretrained, plan.options))
    if with_weights and plan.init not in NAMED_INITS:
        load_backbone(model, weights_named("init", plan.init))
    if plan.first_size < 1:
        _require_any_size(model, plan)
    if with_weights and plan.int8 and (plan.arch in BASELINES or plan.arch not in EVERY_ARCHITECTURE):
        trace_if_exportable(model)  # says so now, and not after the last epoch
    return model

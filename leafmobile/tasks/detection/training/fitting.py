"""A detector's training, from a plan and its photos."""

from dataclasses import replace

from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import SPLITS, Dataset
from leafmobile.data.folds import Fold
from leafmobile.data.kinship import version_links
from leafmobile.data.labels import NOTHING_FOUND, healthy_classes
from leafmobile.data.prepare import decode, note_kept_out, prepare_for_training, split
from leafmobile.models import find_architecture
from leafmobile.tasks.detection.pipeline import Detector
from leafmobile.tasks.detection.survey import SurveyCache
from leafmobile.tasks.detection.training.finish import finish_detector, judge
from leafmobile.tasks.detection.training.scenes import Scenes
from leafmobile.tasks.detection.training.trainer import RegionTrainer
from leafmobile.tasks.detection.truth import box_labels
from leafmobile.training.fitting import Fitted, Trained, first_model, record_split
from leafmobile.training.plan import Plan
from leafmobile.training.workspace import Workspace
from leafmobile.util import distributed
from leafmobile.util.errors import InputError
from leafmobile.util.progress import note
from leafmobile.util.wording import counted, some

_FOR_CLASSIFIERS = ("teacher", "bias_loss", "augmentation")
_FEWEST_PHOTOS = 4


def train_detector(
    plan: Plan, fold: Fold | None, listed: Dataset, cache: PixelCache, workspace: Workspace
) -> Trained:
    _require_suitable(plan)
    drawn = bool(box_labels(listed))
    classes = box_labels(listed) if drawn else listed.labels
    labels = [*classes, NOTHING_FOUND] if drawn else classes
    network = first_model(plan, max(len(classes), 1), not workspace.checkpoint.exists())
    dataset = (_prepare_boxes if drawn else _prepare_folders)(listed, cache, plan.seed, fold)
    provenance = record_split(plan, listed, dataset, workspace)

    surveys = SurveyCache(workspace.surveys, network.boxes)
    scenes = {
        name: Scenes(dataset.split(name), classes, drawn, cache, surveys)
        for name in SPLITS
        if fold or name != "test"
    }
    settings = plan.settings(len(scenes["train"]))
    history = RegionTrainer(network, scenes["train"], scenes["val"], settings).fit(workspace.checkpoint)
    finished, record = finish_detector(network, scenes["train"], scenes["val"], labels, plan.seed, plan.int8)
    scores = {"val": finished.score}
    if fold:
        findings = scenes["test"].findings(Detector(network.run, record))
        scores["test"], figures = judge(findings, scenes["test"], labels)
        record = record.model_copy(update={"figures": record.figures | {"test": figures}})
    fitted = Fitted(network, labels, {**scenes}, provenance, settings, history, search=None)
    return Trained(fitted, finished, scores, record)


def _require_suitable(plan: Plan) -> None:
    recipe = find_architecture(plan.arch).recipe
    for name in _FOR_CLASSIFIERS:
        if getattr(plan, name) != getattr(recipe, name, None):
            raise InputError(f"--{name.replace('_', '-')} is for classifiers. Leave it out for {plan.arch}.")
    if distributed.world_size() > 1:
        raise InputError(f"{plan.arch} trains in one process. Start it without torchrun.")


def _prepare_folders(listed: Dataset, cache: PixelCache, seed: int, fold: Fold | None) -> Dataset:
    dataset = prepare_for_training(listed, cache, seed, fold)
    healthy = [dataset.labels[place] for place in healthy_classes(dataset.labels)]
    spared = f"but for {some(healthy)}" if healthy else "in every class, since none is named healthy"
    note(f"There are no boxes, so the lesion step gives them, {spared}.")
    return dataset


def _prepare_boxes(listed: Dataset, cache: PixelCache, seed: int, fold: Fold | None) -> Dataset:
    """As for a classifier, but one class is enough, and a rare one may lack training boxes."""
    if NOTHING_FOUND in map(str.casefold, box_labels(listed)):
        raise InputError(f"'{NOTHING_FOUND}' is what a detector calls no box. Rename it with a --class-map.")
    audit = decode(listed, cache)
    # A cropped version may be filled by another class than its original, or by none.
    versions = version_links([replace(photo, label="") for photo in audit.labelled])
    dataset = split(replace(audit, copy_links=audit.copy_links + versions), seed, fold)
    learnt = box_labels(replace(dataset, photos=dataset.split("train")))
    validated = box_labels(replace(dataset, photos=dataset.split("val")))
    if not (learnt and validated) or len(dataset.split("train")) < _FEWEST_PHOTOS:
        raise InputError(
            f"{dataset.place} has too few photos with boxes to train and validate on. Give it at least 10."
        )
    if unlearnt := [label for label in box_labels(listed) if label not in learnt]:
        note(f"No training boxes for {some(unlearnt)}: the detector will not find them.")
    note_kept_out(audit, dataset, fold)
    sizes = ", ".join(f"{len(dataset.split(name)):,} {name}" for name in SPLITS)
    note(f"{counted(len(box_labels(listed)), 'class')} from {dataset.layout}; photos: {sizes}.")
    return dataset

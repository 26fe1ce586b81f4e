"""What follows a detector's last epoch: familiarity, SVMs, thresholds, the validation score, and int8."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import numpy as np
import torch
from torch import Tensor

from leafmobile.artifacts.detector_record import DetectorRecord
from leafmobile.artifacts.settings import Settings
from leafmobile.compiler.ir.execute import Batch, run_as_file, to_batch, to_images
from leafmobile.compiler.quantize.pipeline import quantize
from leafmobile.data.examples import BATCH_SIZE
from leafmobile.data.labels import UNKNOWN_CLASS
from leafmobile.data.sampling import balanced_order
from leafmobile.models.regions.network import RegionNetwork
from leafmobile.models.regions.rcnn import RCNN
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.calibration import least_familiarity, thresholds_for_risk
from leafmobile.scoring.metrics import Score, confusion_matrix, score
from leafmobile.scoring.risk import DEFAULT_RISK
from leafmobile.scoring.screening import screening
from leafmobile.tasks.detection.agreement import parity_between
from leafmobile.tasks.detection.metrics import average_precision, best_least_score
from leafmobile.tasks.detection.pipeline import LEAST_FAMILIARITY, Detector, Findings
from leafmobile.tasks.detection.training.objective import region_batch
from leafmobile.tasks.detection.training.sampling import vary
from leafmobile.tasks.detection.training.scenes import Scenes
from leafmobile.tasks.detection.training.svm import Labelled, fit_svms
from leafmobile.tasks.learner import Finished
from leafmobile.util.progress import note

LEAF_SHARE = 0.8
"""Where this share of the training photos shows a leaf on a plain ground, a sure answer needs one."""
BATCH = 8
MOST_PHOTOS_FOR_REGION_SVMS = 1000


def finish_detector(
    network: RegionNetwork,
    train: Scenes,
    val: Scenes,
    labels: list[str],
    settings: Settings,
) -> tuple[Finished, DetectorRecord]:
    """Complete `network`, and leave it on the CPU."""
    seed, risk = settings.seed, settings.risk or DEFAULT_RISK
    embeddings = _embed(network.eval(), train)
    svms = None
    if isinstance(network, RCNN):
        _put_svms_in_head(network, train, val, seed)
    elif len(set(train.leaf_classes) - {UNKNOWN_CLASS}) > 1:
        note("Selecting features for the SVMs.")
        features = _with_handcrafted(embeddings, train), _with_handcrafted(_embed(network, val), val)
        svms = fit_svms(*features, network.classes, seed, select=True)
    network.cpu().familiarity.fit(embeddings, torch.from_numpy(train.leaf_classes.clip(0)))

    needs_leaf = bool(np.mean([survey.has_leaf for survey in train.surveys]) >= LEAF_SHARE)
    record = DetectorRecord(
        boxes=network.boxes,
        boxes_from="labels" if train.drawn else "lesion step",
        needs_leaf=needs_leaf,
        least_score=0.5,
        svms=svms,
    )
    found = [each.detections for each in val.findings(Detector(network.run, record))]
    record = record.model_copy(update={"least_score": best_least_score(val.truths, found)})

    findings = val.findings(Detector(network.run, record))
    val_score, figures = judge(findings, val, labels)
    record = record.model_copy(update={"figures": {"val": figures}})
    finished = _finished(findings, val.diagnoses, risk, val_score)
    if settings.int8 and not isinstance(network, RCNN):
        note("Calibrating int8.")
        int8 = quantize(network.trace(), _calibration_batches(network, train, seed), settings.float_budget)
        in_int8 = val.findings(Detector(partial(run_as_file, int8), record))
        compare = partial(parity_between, findings, in_int8, record.least_score, val.diagnoses)
        finished = finished.quantized(int8, _finished(in_int8, val.diagnoses, risk, val_score), compare)
    return finished, record


def judge(findings: list[Findings], scenes: Scenes, labels: list[str]) -> tuple[Score, dict[str, float]]:
    """Average precision only against boxes that someone drew: the lesion step's prove nothing."""
    confusion = confusion_matrix(scenes.diagnoses, _answers(findings).classes, len(labels))
    rates = asdict(screened) if (screened := screening(confusion, labels, scenes.also_healthy)) else {}
    figures = {f"screening_{name}": rate for name, rate in rates.items() if rate is not None}
    if scenes.drawn and any(len(truth.boxes) for truth in scenes.truths):
        figures["ap50"] = average_precision(scenes.truths, [each.detections for each in findings]).ap50
    return score(confusion), figures


def _answers(findings: list[Findings]) -> Answers:
    return Answers.joined(each.answers for each in findings)


def _finished(findings: list[Findings], diagnoses: np.ndarray, risk: float, val_score: Score) -> Finished:
    answers = _answers(findings)
    with_leaf = answers.familiarity[answers.familiarity > LEAST_FAMILIARITY]
    least = least_familiarity(with_leaf) if len(with_leaf) else 0.0
    thresholds = thresholds_for_risk(answers, diagnoses, least, risk)
    return Finished(thresholds, {"val": val_score}).with_coverage(answers, diagnoses, risk)


@torch.no_grad()
def _embed(network: RegionNetwork, scenes: Scenes) -> Tensor:
    device = network.device
    leaves = torch.tensor(np.stack([survey.proposals[:1] for survey in scenes.surveys]), device=device)
    batches = (to_images(pixels, device) for pixels in scenes.batches())
    return torch.cat(
        [each.embedding for each in map(network.activations, batches, leaves.split(BATCH_SIZE))]
    ).cpu()


def _with_handcrafted(embeddings: Tensor, scenes: Scenes) -> Labelled:
    features = np.hstack([embeddings.numpy(), [survey.features for survey in scenes.surveys]])
    return Labelled(features[scenes.leaf_classes >= 0], scenes.leaf_classes[scenes.leaf_classes >= 0])


@torch.no_grad()
def _put_svms_in_head(network: RCNN, train: Scenes, val: Scenes, seed: int) -> None:
    random = np.random.default_rng(seed)

    def regions_of(scenes: Scenes) -> Labelled:
        order = random.permutation(len(scenes))[:MOST_PHOTOS_FOR_REGION_SVMS]
        features, targets = [], []
        for start in range(0, len(order), BATCH):
            inputs, (classes, _) = region_batch(network, scenes.scenes(order[start : start + BATCH]), random)
            features.append(
                network.region_features(*to_batch(network.signature, inputs, network.device)).flatten(0, 1)
            )
            targets.append(classes.flatten())
        return Labelled(torch.cat(features).numpy(force=True), np.concatenate(targets))

    svms = fit_svms(regions_of(train), regions_of(val), 1 + network.classes, seed, select=False)
    network.region_head.weight.copy_(torch.tensor(svms.weights))
    network.region_head.bias.copy_(torch.tensor(svms.biases))


def _calibration_batches(network: RegionNetwork, train: Scenes, seed: int) -> Iterator[Batch]:
    """Augmented photos, each with as many proposals as the graph takes."""
    random = np.random.default_rng(seed)
    while True:
        scenes = [vary(scene, random) for scene in train.scenes(balanced_order(train.targets, BATCH, random))]
        boxes = np.stack([np.resize(scene.proposals, (network.boxes, 4)) for scene in scenes])
        yield to_images(np.stack([scene.pixels for scene in scenes])), torch.tensor(boxes)

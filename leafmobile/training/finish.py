"""What follows the last epoch: familiarity, calibration, thresholds, the validation score, and int8."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from leafmobile.answers import Answers, Thresholds
from leafmobile.card import Score
from leafmobile.data.augment import augment
from leafmobile.data.examples import BATCH_SIZE, Examples
from leafmobile.evaluation.metrics import confusion_matrix, score
from leafmobile.graph.execute import answer
from leafmobile.graph.ir import Graph
from leafmobile.graph.trace import UnexportableError, trace
from leafmobile.models.classifier import Classifier, to_images
from leafmobile.parity import Limits, Parity
from leafmobile.progress import note
from leafmobile.quantize.prepare import prepare_int8
from leafmobile.training.decoys import PAINTERS, draw_decoys
from leafmobile.training.schedule import balanced_order
from leafmobile.training.sureness import calibrate_head, choose_thresholds

MOST_DECOY_BATCHES = 20
INT8_BATCH = 16


@dataclass(frozen=True)
class Finished:
    thresholds: Thresholds
    score: Score
    int8: Graph | None = None
    int8_parity: Parity | None = None


def finish(model: Classifier, train: Examples, val: Examples, seed: int, with_int8: bool = True) -> Finished:
    """Complete `model`, and leave it on the CPU."""
    seen, unseen = (model.embed(examples.batches()).cpu() for examples in (train, val))
    decoys = _embed_decoys(model, len(train), seed)
    model.cpu().familiarity.fit(seen, torch.from_numpy(train.targets))
    model.familiarity.fit_decoys(seen, decoys)
    calibrate_head(model.head, unseen, torch.from_numpy(val.targets))
    answers = Answers.joined(map(model.answer, val.batches()))
    thresholds = choose_thresholds(answers, val.targets, val.sources)
    val_score = score(confusion_matrix(val.targets, answers.classes, model.head.out_features))
    if not with_int8 or (graph := trace_if_exportable(model)) is None:
        return Finished(thresholds, val_score)
    int8 = _quantize(graph, train, seed)
    int8_answers = Answers.joined(answer(int8, to_images(pixels)) for pixels in val.batches())
    if not Limits().breaches(Parity.between(answers, int8_answers, val.targets)):
        # Rounding makes every photo a little less familiar, and int8 is what reaches the phone.
        thresholds = choose_thresholds(int8_answers, val.targets, val.sources)
    parity = Parity.between(answers, int8_answers, val.targets, thresholds)
    note(f"Int8 with {len(int8.float_layers())} layers in float, on the validation photos: {parity}.")
    return Finished(thresholds, val_score, int8, parity)


def trace_if_exportable(model: Classifier) -> Graph | None:
    """A network that cannot be exported still trains, as a baseline to compare with."""
    try:
        return trace(model)
    except UnexportableError as error:
        note(f"{error} This run will only serve `eval` and `predict`.")
        return None


def _embed_decoys(model: Classifier, training_photos: int, seed: int) -> list[Tensor]:
    random = np.random.default_rng(seed)
    batches = range(min(1 + training_photos // 100, MOST_DECOY_BATCHES))
    return [
        model.embed(draw_decoys(paint, BATCH_SIZE, model.size, random) for _ in batches).cpu()
        for paint in PAINTERS
    ]


def _quantize(graph: Graph, train: Examples, seed: int) -> Graph:
    random = np.random.default_rng(seed)

    def draw_batch() -> Tensor:
        # Augmented, so that the ranges also cover other light and framing.
        return to_images(augment(train.pixels(balanced_order(train.targets, INT8_BATCH, random)), random))

    return prepare_int8(graph, draw_batch)

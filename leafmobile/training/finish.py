"""What follows the last epoch: familiarity, calibration, thresholds, the validation score, and int8."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from leafmobile.answers import Answers, Thresholds
from leafmobile.card import Score
from leafmobile.data.augment import augment
from leafmobile.data.examples import Examples
from leafmobile.evaluation.metrics import confusion_matrix, score
from leafmobile.graph.execute import answer
from leafmobile.graph.ir import Graph
from leafmobile.graph.trace import UnexportableError, trace
from leafmobile.models.classifier import Classifier, to_images
from leafmobile.models.summary import Summary
from leafmobile.parity import Limits, Parity
from leafmobile.progress import note
from leafmobile.quantize.prepare import prepare_int8
from leafmobile.training.decoys import decoys_by_kind, relit_photos
from leafmobile.training.schedule import balanced_order
from leafmobile.training.sureness import calibrate_heads, choose_thresholds

INT8_BATCH = 16


@dataclass(frozen=True)
class Finished:
    thresholds: Thresholds
    score: Score
    int8: Graph | None = None
    int8_parity: Parity | None = None

    def quantised(
        self, int8: Graph, its_thresholds: Thresholds, compare: Callable[..., Parity]
    ) -> "Finished":
        """`compare` gives the parity on the validation photos, at some `thresholds`."""
        # Rounding makes every photo a little less familiar, and int8 is what reaches the phone.
        thresholds = self.thresholds if Limits().breaches(compare()) else its_thresholds
        parity = compare(thresholds=thresholds)
        note(f"Int8 with {len(int8.float_layers())} layers in float, on the validation photos: {parity}.")
        return Finished(thresholds, self.score, int8, parity)


def finish(model: Classifier, train: Examples, val: Examples, seed: int, with_int8: bool = True) -> Finished:
    """Complete `model`, and leave it on the CPU."""
    answers = _complete(model, train, val, seed)
    val_score = score(confusion_matrix(val.targets, answers.classes, model.head.out_features))
    finished = Finished(choose_thresholds(answers, val.targets, val.sources), val_score)
    if not with_int8 or (graph := trace_if_exportable(model)) is None:
        return finished
    int8 = _quantize(graph, train, seed)
    in_int8 = Answers.joined(answer(int8, to_images(pixels)) for pixels in val.batches())
    compare = partial(Parity.between, answers, in_int8, val.targets)
    return finished.quantised(int8, choose_thresholds(in_int8, val.targets, val.sources), compare)


def trace_if_exportable(model: Classifier) -> Graph | None:
    """A network that cannot be exported still trains, as a baseline to compare with."""
    try:
        return trace(model)
    except UnexportableError as error:
        note(f"{error} This run will only serve `eval` and `predict`.")
        return None


@torch.no_grad()
def _complete(model: Classifier, train: Examples, val: Examples, seed: int) -> Answers:
    """Fit all that needs no gradients, and answer the validation photos."""
    random, targets = np.random.default_rng(seed), torch.from_numpy(train.targets)
    seen, unseen = model.summarise(train.batches()), model.summarise(val.batches())
    decoys = list(map(model.summarise, decoys_by_kind(train, model.size, random)))
    relit = model.summarise(relit_photos(train, random))
    heads = [(model.cpu().head, unseen.embedding)]
    if model.texture_head:
        model.texture_head.fit(seen.texture, targets)
        heads.append((model.texture_head, unseen.texture))
        # It helps LeafNet. On MS-Net it turns no more away, and doubles what int8 does to familiarity.
        model.familiarity.level_channels(seen.embedding)
    model.familiarity.fit(seen.embedding, targets)
    model.familiarity.fit_decoys(Summary.joined([seen, relit]), decoys)
    calibrate_heads(heads, torch.from_numpy(val.targets))
    return Answers(model.logits(unseen).softmax(1).numpy(), model.familiarity(*unseen).numpy())


def _quantize(graph: Graph, train: Examples, seed: int) -> Graph:
    random = np.random.default_rng(seed)

    def draw_batch() -> Tensor:
        # Augmented, so that the ranges also cover other light and framing.
        return to_images(augment(train.pixels(balanced_order(train.targets, INT8_BATCH, random)), random))

    return prepare_int8(graph, draw_batch)

"""What follows the last epoch: the fitted heads, thresholds, the validation score, and int8."""

from functools import partial

import numpy as np
from torch import Tensor

from leafmobile.answers import Answers
from leafmobile.data.augment import augment
from leafmobile.data.examples import Examples
from leafmobile.evaluation.metrics import confusion_matrix, score
from leafmobile.graph.execute import answer
from leafmobile.graph.ir import Graph
from leafmobile.graph.trace import UnexportableError, trace
from leafmobile.models.classifier import Classifier, to_images
from leafmobile.parity import Parity
from leafmobile.progress import note
from leafmobile.quantize.prepare import prepare_int8
from leafmobile.training.heads import fit_heads
from leafmobile.training.outcome import Finished
from leafmobile.training.schedule import balanced_order
from leafmobile.training.sureness import choose_thresholds

INT8_BATCH = 16


def finish(model: Classifier, train: Examples, val: Examples, seed: int, with_int8: bool = True) -> Finished:
    """Complete `model`, and leave it on the CPU."""
    answers = fit_heads(model, train, val, seed)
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


def _quantize(graph: Graph, train: Examples, seed: int) -> Graph:
    random = np.random.default_rng(seed)

    def draw_batch() -> Tensor:
        # Augmented, so that the ranges also cover other light and framing.
        return to_images(augment(train.pixels(balanced_order(train.targets, INT8_BATCH, random)), random))

    return prepare_int8(graph, draw_batch)

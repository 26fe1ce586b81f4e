"""What follows the last epoch: the fitted heads, thresholds, the validation score, and int8."""

from functools import partial

import numpy as np
from torch import Tensor

from leafmobile.compiler.frontend.trace import UnexportableError, trace
from leafmobile.compiler.ir.execute import answer
from leafmobile.compiler.ir.graph import Graph
from leafmobile.compiler.quantize.prepare import prepare_int8
from leafmobile.data.examples import Examples
from leafmobile.data.sampling import balanced_order
from leafmobile.imaging.augment import augment
from leafmobile.models.classifier import Classifier, to_images
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.calibration import choose_thresholds
from leafmobile.scoring.metrics import confusion_matrix, score
from leafmobile.scoring.parity import Parity
from leafmobile.tasks.classification.heads import fit_heads
from leafmobile.tasks.outcome import Finished
from leafmobile.util.progress import note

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

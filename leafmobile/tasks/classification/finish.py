"""What follows the last epoch: the fitted heads, thresholds, the validation score, and int8."""

from functools import partial

import numpy as np

from leafmobile.compiler.ir.execute import run_as_file, to_images
from leafmobile.compiler.quantize.budget import DEFAULT_FLOAT_BUDGET
from leafmobile.compiler.quantize.pipeline import quantize
from leafmobile.data.examples import Examples
from leafmobile.models.classifier import Classifier
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.calibration import choose_thresholds, least_familiarity, thresholds_for_risk
from leafmobile.scoring.metrics import Score, confusion_matrix, score
from leafmobile.scoring.parity import Parity
from leafmobile.scoring.risk import DEFAULT_RISK
from leafmobile.tasks.calibration import calibration_pixels
from leafmobile.tasks.classification.heads import fit_heads
from leafmobile.tasks.learner import Finished, trace_if_exportable
from leafmobile.util.progress import note


def finish(
    model: Classifier,
    train: Examples,
    val: Examples,
    seed: int,
    with_int8: bool = True,
    risk: float = DEFAULT_RISK,
    float_budget: float = DEFAULT_FLOAT_BUDGET,
) -> Finished:
    """Complete `model`, and leave it on the CPU."""
    answers = fit_heads(model, train, val, seed)
    scores = {"val": score_answers(answers, val.targets)} if val.labelled else {}
    thresholds = choose_thresholds(answers, val.targets, risk)
    finished = Finished(thresholds, scores).with_coverage(answers, val.targets, risk)
    if not (with_int8 and (graph := trace_if_exportable(model))):
        return finished
    note("Calibrating int8.")
    int8 = quantize(graph, map(to_images, calibration_pixels(train, seed)), float_budget)
    its_answers = Answers.joined(run_as_file(int8, pixels) for pixels in val.batches())
    # Never above float's, where the flattening ends: all that is turned away must be flat.
    least = min(least_familiarity(its_answers.familiarity), thresholds.familiarity)
    its_thresholds = thresholds_for_risk(its_answers, val.targets, least, risk)
    in_int8 = Finished(its_thresholds, scores).with_coverage(its_answers, val.targets, risk)
    return finished.quantized(int8, in_int8, partial(Parity.between, answers, its_answers, val.targets))


def score_answers(answers: Answers, targets: np.ndarray) -> Score:
    return score(confusion_matrix(targets, answers.classes, answers.probabilities.shape[1]))

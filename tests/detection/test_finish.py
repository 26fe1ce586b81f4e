import numpy as np

from leafmobile.scoring.answers import Answers
from leafmobile.tasks.detection.training.finish import least_confidence

CONFIDENCE = np.array([0.52, 0.58, 0.62, 0.8, 0.9, 1])
ANSWERS = Answers(np.c_[CONFIDENCE, 1 - CONFIDENCE], np.ones((6, 1)))


def test_the_confidence_needed_rises_until_sure_answers_are_mostly_right():
    assert least_confidence(ANSWERS, np.zeros(6)) == 0.5
    assert 0.58 < least_confidence(ANSWERS, np.array([1, 1, 1, 0, 0, 0])) < 0.62


def test_a_detector_that_is_confidently_wrong_is_never_sure():
    assert least_confidence(ANSWERS, np.ones(6)) > 1

import numpy as np
import pytest

from leafmobile.scoring.answers import Answers, Thresholds

THRESHOLDS = Thresholds(familiarity=0.5, confidence=0.625)


@pytest.mark.parametrize(
    ("photos", "first_class", "doubt"),
    [
        ([(0.9, 0.8), (0.5, 0.7)], 0.7, None),
        ([(0.75, 0.5), (0.5, 0.5)], 0.625, None),  # reaching a threshold is enough
        ([(0.9, 0.8), (0.0, 0.1)], 0.9, None),  # half are familiar, and the other has no vote
        ([(0.9, 0.8), (0.0, 0.1), (0.0, 0.2)], 0.9, "unfamiliar"),
        ([(1.0, 0.1), (0.8, 0.2)], 0.9, "unfamiliar"),  # none is familiar, so all vote
        ([(0.9, 0.8), (0.2, 0.8)], 0.55, "torn"),
        ([(1.0, 0.8), (1.0, 0.8), (0.1, 0.8)], 0.7, "torn"),  # a sure photo is not outvoted
        ([(1.0, 0.8), (1.0, 0.8), (0.4, 0.8)], 0.8, None),
        ([(0.5, 0.1)], 0.5, "unfamiliar"),
    ],
)
def test_photos_of_one_plant_are_combined(photos, first_class, doubt):
    probability, familiarity = np.array(photos, np.float32).T
    answers = Answers(np.c_[probability, 1 - probability], familiarity[:, None])

    probabilities, found = answers.together(THRESHOLDS)

    assert probabilities == pytest.approx([first_class, 1 - first_class])
    assert found == doubt


@pytest.mark.parametrize(
    ("photos", "expected", "doubt"),
    [
        ([(0.45, 0.05, 0.5, 0.9)], [0.9, 0.1, 0], None),  # the other crop's class no longer competes
        ([(0.09, 0.01, 0.9, 0.9)], [0.9, 0.1, 0], "other_crop"),  # renormalising must not make it sure
        ([(0.09, 0.01, 0.9, 0.1)], [0.9, 0.1, 0], "unfamiliar"),
        ([(0.4, 0.4, 0.2, 0.9)], [0.5, 0.5, 0], "torn"),
        ([(0.0, 0.0, 1.0, 0.9)], [0.5, 0.5, 0], "other_crop"),
        ([(0.8, 0.2, 0.0, 0.9), (0.0, 0.1, 0.9, 0.9)], [0.8, 0.2, 0], None),  # the second has no vote
        ([(0.8, 0.2, 0.0, 0.9), (0.0, 0.1, 0.9, 0.9), (0.0, 1.0, 0.0, 0.1)], [0.8, 0.2, 0], "other_crop"),
    ],
)
def test_a_named_crop_narrows_the_choice_to_its_classes(photos, expected, doubt):
    answers = Answers(*np.hsplit(np.array(photos, np.float32), [3]))

    probabilities, found = answers.together(THRESHOLDS, crop=[0, 1])

    assert probabilities == pytest.approx(expected)
    assert found == doubt
    if len(photos) == 1:
        assert answers.sure(THRESHOLDS, crop=[0, 1]).tolist() == [doubt is None]


def test_a_crops_only_class_is_not_made_sure_by_naming_the_crop():
    answers = Answers(np.array([[0.4, 0.0, 0.6], [0.375, 0.0, 0.625]]), np.ones((2, 1)))

    assert answers.sure(THRESHOLDS, crop=[2]).tolist() == answers.sure(THRESHOLDS).tolist() == [False, True]

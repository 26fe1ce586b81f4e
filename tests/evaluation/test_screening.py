from dataclasses import astuple

import numpy as np
import pytest

from leafmobile.scoring.screening import screening

CONFUSION = np.array([[5, 3, 2], [1, 6, 3], [1, 0, 4]])


def test_the_wrong_disease_still_counts_as_diseased():
    # 15 diseased found and 5 missed; 4 healthy right and 1 not.
    rates = screening(CONFUSION, ["unhealthy", "rust", "Tomato___Healthy"])

    assert astuple(rates) == pytest.approx((19 / 25, 15 / 20, 4 / 5, 15 / 16, 30 / 36))


def test_finding_nothing_is_healthy_unless_a_class_may_be_so_unnamed():
    assert screening(CONFUSION[:2, :2], ["lesion", "nothing found"]).specificity == pytest.approx(6 / 7)
    assert screening(CONFUSION, ["apple leaf", "apple rust", "nothing found"]) is None


def test_a_diseased_leaf_on_which_nothing_is_found_was_missed():
    assert screening(CONFUSION, ["healthy", "rust", "nothing found"]).sensitivity == pytest.approx(6 / 10)

import numpy as np
import pytest

from leafmobile.scoring.answers import Answers, Thresholds
from leafmobile.scoring.metrics import difference_interval
from leafmobile.scoring.parity import Limits, Parity


def answers(first_class_probabilities):
    first = np.array(first_class_probabilities)[:, None]
    return Answers(np.hstack([first, 1 - first]), np.ones_like(first))


def test_parity_counts_what_changed():
    parity = Parity.between(answers([0.9, 0.6, 0.4, 0.2]), answers([0.9, 0.4, 0.7, 0.1]), np.zeros(4))

    assert (parity.lost, parity.gained, parity.agreement) == (1, 1, 0.5)
    assert (parity.probability_change, parity.largest_probability_change) == pytest.approx((0.15, 0.3))


@pytest.mark.parametrize(
    ("count", "lost", "gained", "breach"),
    [
        (100, 2, 0, None),
        (100, 3, 0, "net loss"),
        (1000, 10, 0, None),
        (1000, 11, 0, "net loss"),
        (1000, 15, 15, None),
        (1000, 16, 15, "agreement"),
    ],
)
def test_the_default_limits(count, lost, gained, breach):
    same = [0.9] * (count - lost - gained)
    reference, candidate = (answers([near] * lost + [1 - near] * gained + same) for near in (0.51, 0.49))
    breaches = Limits().breaches(Parity.between(reference, candidate, np.zeros(count)))

    assert [breach in each for each in breaches] == ([True] if breach else [])


@pytest.mark.parametrize("changed", [0.84, np.nan])
def test_right_classes_with_broken_confidence_are_a_breach(changed):
    parity = Parity.between(answers([0.9] * 10), answers([changed] * 10), np.zeros(10))

    assert "top probability" in Limits().breaches(parity)[0]


def test_a_shift_in_familiarity_that_silences_the_file_is_a_breach():
    reference = answers([0.9] * 50)
    candidate = reference._replace(familiarity=reference.familiarity - 0.02)
    parity = Parity.between(reference, candidate, thresholds=Thresholds(familiarity=0.99, confidence=0.5))

    assert Limits().breaches(parity) == ["the change in the number of sure answers is 50 (limit 10)"]


def test_a_refusal_names_the_options_that_would_accept_the_file():
    parity = Parity.between(answers([0.51] * 100), answers([0.49] * 5 + [0.51] * 95), np.zeros(100))

    assert Limits().advice(parity).endswith("export with --max-lost-photos 5 --min-agreement 0.95.")
    assert not Limits(loss_photos=5, agreement=0.95).breaches(parity)


def test_two_shares_differ_as_in_newcombes_example():
    assert difference_interval((56, 70), (48, 80)) == pytest.approx((0.0524, 0.3339), abs=1e-4)

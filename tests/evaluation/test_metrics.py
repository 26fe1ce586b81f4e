import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from leafmobile.scoring.metrics import class_rates, confusion_matrix, macro_average, score, wilson_interval


def test_scores_agree_with_scikit_learn_where_classes_are_absent():
    random = np.random.default_rng(0)
    targets, predicted = random.integers(0, 4, 200), random.integers(1, 5, 200)
    result = score(confusion_matrix(targets, predicted, classes=7))

    assert result.count == 200
    assert result.accuracy == pytest.approx(metrics.accuracy_score(targets, predicted))
    assert result.macro_f1 == pytest.approx(metrics.f1_score(targets, predicted, average="macro"))


def test_rates_agree_with_scikit_learn_by_class_and_on_average():
    random = np.random.default_rng(1)
    targets, predicted = random.integers(0, 4, 200), random.integers(1, 5, 200)
    rates = class_rates(confusion_matrix(targets, predicted, classes=7))
    *expected, _ = metrics.precision_recall_fscore_support(targets, predicted, zero_division=np.nan)
    specificity = [metrics.recall_score(targets != each, predicted != each) for each in range(5)]
    *means, _ = metrics.precision_recall_fscore_support(targets, predicted, average="macro", zero_division=0)

    found = np.array([(r.precision, r.recall, r.f1, r.specificity) for r in rates.values()], float)
    np.testing.assert_allclose(found.T, [*expected, specificity])
    macro = macro_average(list(rates.values()))
    assert [macro.precision, macro.recall, macro.f1] == pytest.approx(means)


@pytest.mark.parametrize(("right", "count"), [(0, 20), (1, 1), (81, 263), (128, 128)])
def test_the_interval_agrees_with_scipy(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")

    assert wilson_interval(right, count) == pytest.approx(tuple(expected))

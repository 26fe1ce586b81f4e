import numpy as np
import pytest

from leafmobile.training.whale import LEVY_SIGMA, minimise


def sphere(pod):
    return (pod**2).sum(1)


def schwefel_2_22(pod):
    return abs(pod).sum(1) + abs(pod).prod(1)


def six_hump_camel(pod):
    x, y = pod.T
    return 4 * x**2 - 2.1 * x**4 + x**6 / 3 + x * y - 4 * y**2 + 4 * y**4


def branin(pod):
    x, y = pod.T
    valley = y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


@pytest.mark.parametrize(
    ("function", "lower", "upper", "limit"),
    [
        (sphere, [-100] * 30, [100] * 30, 1e-50),
        (schwefel_2_22, [-10] * 30, [10] * 30, 1e-21),
        # The method favours the origin. These two have their optima elsewhere.
        (six_hump_camel, [-5, -5], [5, 5], -1.03163 + 1e-4),
        (branin, [-5, 0], [10, 15], 0.399),
    ],
)
def test_it_finds_the_known_minima(function, lower, upper, limit):
    hunts = [
        minimise(function, lower, upper, whales=30, iterations=500, random=np.random.default_rng(seed))
        for seed in range(5)
    ]

    assert np.median([function(hunt.best[None]) for hunt in hunts]) < limit
    assert all(((hunt.positions >= lower) & (hunt.positions <= upper)).all() for hunt in hunts)


def test_the_levy_steps_have_mantegnas_deviation():
    assert pytest.approx(0.6965745) == LEVY_SIGMA


def test_it_never_ends_worse_than_its_start():
    random = np.random.default_rng(0)
    hunt = minimise(branin, [-5, 0], [10, 15], whales=3, iterations=2, random=random, start=[np.pi, 2.275])

    assert hunt.best.tolist() == [np.pi, 2.275]
    assert hunt.convergence == pytest.approx([0.397887] * 3, abs=1e-6)

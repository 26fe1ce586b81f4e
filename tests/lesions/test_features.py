from math import log, pi

import numpy as np
import pytest
from scipy import stats

from leafmobile.imaging.lesions.features import FEATURE_NAMES, describe
from leafmobile.imaging.lesions.masks import lesion_boxes
from tests.lesions.drawn import LEAF, oval, spotted


def named(pixels, region):
    return dict(zip(FEATURE_NAMES, describe(pixels, region), strict=True))


def test_colour_agrees_with_scipy():
    features, red = named(spotted(), LEAF), spotted()[LEAF][:, 0].astype(float)
    assert len(features) == 32
    assert features["red_mean"] == pytest.approx(red.mean())
    assert features["red_deviation"] == pytest.approx(red.std())
    assert features["red_kurtosis"] == pytest.approx(stats.kurtosis(red, fisher=False))
    assert features["green_skewness"] == pytest.approx(np.cbrt(stats.moment(spotted()[LEAF][:, 1] / 1, 3)))


def test_texture_of_rising_stripes_worked_by_hand():
    # Levels 0, 0, 10, 10 along each row, moving one to the right with each row up. The rest is masked.
    rows, columns = np.mgrid[:7, :7]
    region = (rows < 5) & (columns < 5)
    grey = np.where(region, (rows + columns) // 2 % 2 * 80, 255)
    features = named(np.dstack([grey] * 3).astype(np.uint8), region)
    for direction, expected in {
        0: (0.25, 50, 0, log(4)),
        45: (0.5, 0, 1, log(2)),
        90: (0.25, 50, 0, log(4)),
        135: (0.5, 100, -1, log(2)),
    }.items():
        measured = [
            features[f"{name}_{direction}"] for name in ("energy", "contrast", "correlation", "entropy")
        ]
        assert measured == pytest.approx(expected, abs=1e-9)


def test_shape_of_a_disc():
    features = named(spotted(), oval(80, 180, 40))
    assert features["area"] == pytest.approx(pi * 40**2 / (320 * 240), rel=0.01)
    assert features["perimeter"] == pytest.approx(2 * pi * 40 / (320 * 240) ** 0.5, rel=0.06)
    assert (features["centroid_x"], features["centroid_y"]) == pytest.approx((0.25, 0.75), abs=0.003)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("region", [LEAF, oval(9, 9, 0.5), LEAF & False], ids=["flat", "one pixel", "empty"])
def test_features_are_always_finite(region):
    assert np.isfinite(describe(np.zeros_like(spotted()), region)).all()


def test_boxes_join_at_corners_and_leave_out_specks():
    mask = np.zeros((20, 20), bool)
    mask[0:2, 1:3] = mask[2:4, 3:5] = mask[10:15, 8:20] = mask[18, :7] = True
    assert lesion_boxes(mask).tolist() == [[8, 10, 20, 15], [1, 0, 5, 4]]
    assert lesion_boxes(mask & False).shape == (0, 4)

import numpy as np
import pytest
from scipy import signal

from leafmobile.imaging.lesions.cleaning import normalise, wiener
from tests.lesions.drawn import spotted


@pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")
def test_wiener_agrees_with_scipy():
    # On a black surround, scipy's padding with zeros is the same as ours.
    pixels = np.pad(spotted(), [(3, 3), (3, 3), (0, 0)])
    expected = np.dstack([signal.wiener(pixels[..., channel] + 1e-9, 3) for channel in range(3)])
    assert np.abs(wiener(pixels) - expected).max() < 0.51


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [0, 77, 255])
def test_a_flat_photo_stays_as_it_is(level):
    flat = np.full((9, 9, 3), level, np.uint8)
    assert (normalise(wiener(flat)) == level).all()


def test_normalising_uses_one_range_for_all_channels():
    pixels = np.array([[[50, 70, 60], [100, 90, 80]]], np.uint8)
    assert normalise(pixels).tolist() == [[[0, 102, 51], [255, 204, 153]]]

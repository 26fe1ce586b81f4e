import numpy as np
import pytest
from PIL import Image, ImageDraw

from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import Photo
from leafmobile.data.examples import Examples
from leafmobile.tasks.classification.field import FieldAugmentation
from leafmobile.tasks.classification.field.cutouts import Cutouts
from leafmobile.tasks.classification.field.view import View

LILAC, GREEN, YELLOW = (150, 135, 185), (50, 140, 50), (190, 180, 30)


@pytest.fixture
def examples(tmp_path):
    """A green and a yellow leaf on lilac paper, and a photo of foliage."""
    photos = []
    for label, colour in [("green", GREEN), ("yellow", YELLOW)]:
        image = Image.new("RGB", (96, 96), LILAC)
        ImageDraw.Draw(image).ellipse((28, 14, 68, 82), fill=colour)
        photos.append(Photo(tmp_path / f"{label}.png", label))
        image.save(photos[-1].path)
    foliage = np.random.default_rng(0).normal(GREEN, 25, (12, 12, 3)).clip(0, 255).astype(np.uint8)
    photos.append(Photo(tmp_path / "foliage.png", "green"))
    Image.fromarray(foliage).save(photos[-1].path)
    with PixelCache(96, tmp_path) as cache:
        yield Examples.decode(photos, ["green", "yellow"], cache)


def test_only_a_leaf_on_a_plain_ground_is_cut_out(examples):
    cutouts = Cutouts(examples)

    assert [cutouts.has(index) for index in range(3)] == [True, True, False]
    assert cutouts.get(0)[1].sum() == pytest.approx(np.pi * 20.5 * 34.5, rel=0.06)


def test_some_grounds_are_swapped_and_every_picture_keeps_its_leaf(examples):
    pictures = FieldAugmentation(examples)(np.zeros(200, int), np.random.default_rng(0)).astype(int)
    red, green, blue = np.moveaxis(pictures, 3, 0)

    on_lilac = ((blue > green + 8) & (red > green - 12)).mean((1, 2)) > 0.2
    assert 0.15 < 1 - on_lilac.mean() < 0.4
    assert ((green > 1.4 * red) & (green > 1.4 * blue)).mean((1, 2)).min() > 0.05


def test_it_repeats_with_its_seed_whatever_was_drawn_before(examples):
    used, batch = FieldAugmentation(examples), np.arange(30) % 3
    used(batch, np.random.default_rng(1))

    assert np.array_equal(
        used(batch, np.random.default_rng(2)), FieldAugmentation(examples)(batch, np.random.default_rng(2))
    )


def test_a_view_of_half_the_side_shows_a_spot_four_times_as_large():
    spot = np.zeros((96, 96, 3), np.uint8)
    spot[44:52, 44:52] = 255

    for seed in range(5):
        seen = View.random(96, 0.5, np.random.default_rng(seed), stray=0).of_photo(spot)
        assert (seen[..., 0] > 127).sum() == pytest.approx(4 * 64, rel=0.1)

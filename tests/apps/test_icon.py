import numpy as np
import pytest
from PIL import Image

import leafmobile
from leafmobile.apps.icon import Icon

RED = (200, 0, 0)


@pytest.fixture
def icon_of(tmp_path):
    def read(image):
        image.save(tmp_path / "icon.png")
        return Icon.open(tmp_path / "icon.png")

    return read


@pytest.mark.parametrize(
    ("behind", "logo", "background"),
    [
        ((0, 0, 0, 0), RED, (255, 255, 255)),
        ((0, 0, 0, 0), (255, 255, 255), (20, 83, 45)),
        ((0, 0, 90, 255), RED, (0, 0, 90)),
    ],
)
def test_a_logo_fills_the_safe_circle_on_a_background_that_shows_it(icon_of, behind, logo, background):
    image = Image.new("RGBA", (400, 300), behind)
    image.paste(logo, (10, 20, 170, 140))

    icon = icon_of(image)

    assert icon.background == background
    # A 4 by 3 rectangle whose diagonal is the circle's diameter of 100.
    assert icon.foreground(200, safe=0.5, visible=0.7).getbbox() == pytest.approx((60, 70, 140, 130), abs=1)
    assert icon.maskable(100).getpixel((50, 50)) == logo


def test_a_picture_covers_what_is_shown_and_leaves_no_gap_around_it(icon_of):
    picture = Image.linear_gradient("L").resize((72, 72))

    layer = np.asarray(icon_of(picture).foreground(108, safe=66 / 108, visible=72 / 108))

    assert (layer[..., 3] == 255).all()
    np.testing.assert_array_equal(layer[18:90, 18:90, 0], picture)


def test_what_cannot_be_an_icon_is_refused(icon_of, tmp_path):
    (tmp_path / "logo.svg").write_text("<svg/>")

    with pytest.raises(leafmobile.InputError, match="Save it as a PNG"):
        Icon.open(tmp_path / "logo.svg")
    with pytest.raises(leafmobile.InputError, match="16 x 16"):
        icon_of(Image.new("RGB", (16, 16)))
    with pytest.raises(leafmobile.InputError, match="wholly transparent"):
        icon_of(Image.new("RGBA", (64, 64)))

import re

import numpy as np
from PIL import Image

import leafmobile
from leafmobile.imaging.pixels import fit_to_input


def test_its_labels_read_as_crop_and_condition():
    assert all(re.fullmatch(r"[A-Z][a-z ]+: [A-Za-z ]+", label) for label in leafmobile.load().card.labels)


def test_it_is_not_sure_of_blank_pictures_or_of_noise():
    model = leafmobile.load()
    colours = ["black", "white", "grey", "skyblue", "forestgreen", "olive", "saddlebrown"]
    noises = [
        np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8) for side in (64, 640)
    ]
    pictures = [*(Image.new("RGB", (64, 64), colour) for colour in colours), *map(Image.fromarray, noises)]

    answers = model.answer(np.stack([fit_to_input(picture, model.card.input_size) for picture in pictures]))

    assert not answers.familiar(model.card.thresholds).any()

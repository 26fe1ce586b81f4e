"""The classes that need no Android, each against the Python that it must match."""

import itertools
import json

import numpy as np
import pytest
from PIL import Image

import leafmobile
from leafmobile.bench.timing import Latency
from leafmobile.imaging.pixels import fit_to_input
from leafmobile.scoring.answers import Answers
from tests.leaves import SPOT_COLOURS, draw_leaf


@pytest.fixture
def java(app, tmp_path):
    def run(job, cases, **options):
        (tmp_path / "cases.json").write_text(json.dumps(cases))
        return app.plain(job, tmp_path / "cases.json", **options)

    return run


def colours(pixels):
    return (np.asarray(pixels) @ [1 << 16, 1 << 8, 1]).ravel().tolist()


def test_the_resize_gives_pillows_bytes(java):
    shapes = [(640, 480, 160), (333, 1001, 224), (48, 48, 48), (48, 99, 48), (20, 31, 64), (1, 1, 32)]
    either_side_of_tall = [(60, 72, 48), (60, 73, 48)]
    random, cases, expected = np.random.default_rng(0), [], []
    for width, height, size in [*shapes, (4000, 30, 48), *either_side_of_tall]:
        noise = Image.fromarray(random.integers(0, 256, (height, width, 3), np.uint8))
        cases.append({"colours": colours(noise), "width": width, "size": size})
        expected.append(colours(fit_to_input(noise, size)))

    for ours, pillows in zip(java("resize", cases), expected, strict=True):
        np.testing.assert_array_equal(ours, pillows)


def test_androids_runtime_answers_as_leafmobile_does(java, app_model):
    model = leafmobile.load(app_model)
    photos = np.stack([draw_leaf(7, spots, model.card.input_size) for spots in SPOT_COLOURS.values()])

    answers = java("answer", [colours(photo) for photo in photos])

    assert {answer.pop() for answer in answers} == {"TensorFlow Lite 2.16.1"}
    np.testing.assert_allclose(answers, np.hstack(model.answer(photos)), atol=0.01)


def test_a_library_that_cannot_load_is_the_error_that_the_app_catches(java):
    assert java("answer", [[0]], with_runtime=False) == ["cannot load"]


def test_several_photos_are_combined_as_predict_does(java, app_model):
    needed = leafmobile.load(app_model).card.thresholds
    rest = (1 - needed.confidence) / 2
    probabilities = [[0.9, 0.05, 0.05], [0.05, 0.05, 0.9], [0.3, 0.4, 0.3], [rest, needed.confidence, rest]]
    photos = [[*each, needed.familiarity - below] for each in probabilities for below in (0, 0.01)]
    plants = [
        plant for count in (1, 2, 3) for plant in itertools.combinations_with_replacement(photos, count)
    ]

    for plant, ours in zip(plants, java("diagnose", plants), strict=True):
        mean, doubt = Answers(*np.hsplit(np.array(plant, np.float32), [3])).together(needed)
        assert ours == [mean.argmax(), pytest.approx(mean.max()), doubt != "unfamiliar", doubt is None]


def test_the_speed_tests_figures_are_benchs(java):
    times = np.random.default_rng(0).lognormal(2, 1, 100).tolist()

    assert java("latency", [times]) == [pytest.approx(list(Latency.of(times).figures.values()))]

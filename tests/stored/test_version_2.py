"""A classifier from 0.2.0. These files are never remade: every later release must open them."""

import json
from pathlib import Path

import pytest

import leafmobile

STORED = Path(__file__).parent / "version-2"
PHOTOS = Path(__file__).parent / "version-1"
ANSWERS = json.loads((STORED / "answers.json").read_text())


@pytest.mark.parametrize("photo", ANSWERS)
def test_it_answers_as_it_did(photo):
    [prediction], then = leafmobile.load(STORED / "run").predict(PHOTOS / photo), ANSWERS[photo]

    assert {name: getattr(prediction, name) for name in then} == pytest.approx(then, abs=2e-3)

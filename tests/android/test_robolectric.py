"""The app under Robolectric, which runs Android's own framework, decoders and graphics on the JVM."""

import json
from dataclasses import fields
from types import SimpleNamespace

import pytest

import leafmobile
from leafmobile.bench.results import Result
from tests.android.jvm import NEWEST, OLDEST, pixel_difference
from tests.android.photos import write_photos

SIZE = 48


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    write_photos(folder)
    return folder


@pytest.fixture(scope="module", params=[NEWEST, OLDEST])
def phone(request, app, photos):
    out, report = app.robolectric(request.param, photos, "ReadPhotos", "ui.ScreensTest")
    assert (out / "app.json").exists(), report
    read = json.loads((out / "app.json").read_bytes())
    return SimpleNamespace(sdk=request.param, out=out, report=report, read=read)


def test_the_screens(phone):
    assert "\nOK (" in phone.report, phone.report


def test_the_model_runs_on_xnnpack(phone):
    assert "Created TensorFlow Lite XNNPACK delegate" in phone.report


def test_the_model_gets_the_bytes_that_training_would(phone, photos):
    differences = {photo.name: pixel_difference(phone.out, photo, SIZE) for photo in photos.glob("same-*")}

    assert len(differences) == 17
    assert not {name: levels for name, levels in differences.items() if levels}


@pytest.mark.parametrize("name", ["translucent.png", "16-bit.png", "50-megapixels.jpg"])
def test_photos_that_are_decoded_differently_differ_by_rounding(phone, photos, name):
    assert pixel_difference(phone.out, photos / f"near-{name}", SIZE) <= 2


def test_fifty_megapixels_are_never_all_in_memory(phone):
    assert 10e6 < phone.read["near-50-megapixels.jpg"]["memory"] < 80e6  # of 200e6


def test_bad_files_and_no_others_are_refused(phone, photos):
    refused = {name for name, result in phone.read.items() if "error" in result}

    assert refused == {photo.name for photo in photos.glob("bad-*")}


def test_the_app_and_the_manuals_class_answer_as_predict_does(phone, photos, app_model):
    predictions = leafmobile.load(app_model).predict(*photos.glob("leaf-*"))
    expected = {each.file.name: each.label if each.sure else None for each in predictions}

    assert len(set(expected.values())) == 4
    assert {
        name: phone.read[name]["label"] if phone.read[name]["sure"] else None for name in expected
    } == expected
    if phone.sdk == NEWEST:
        assert json.loads((phone.out / "snippet.json").read_bytes()) == expected


def test_the_speed_test_shares_a_record_of_bench(phone, app_model):
    (record,) = json.loads((phone.out / "bench.json").read_bytes())

    assert list(record) == [field.name for field in fields(Result)]
    assert (record["model"], record["bytes"]) == (app_model.name, app_model.stat().st_size)
    assert record["device"].startswith("android:")
    assert 0 < record["latency_ms"] <= record["latency_p90_ms"]

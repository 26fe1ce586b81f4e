"""The app against `predict`, on real photos."""

import pytest

import leafmobile
from benchmarks.android import chosen_photos, enlarged
from benchmarks.web import compare
from leafmobile.data.photos import open_photo
from tests.android.photos import save_turned
from tests.web.host import Host

SIZES = [(4000, 3000), (3000, 4000), (3000, 4000), *[(640, 480)] * 8, *[(360, 800)] * 8]


@pytest.fixture(scope="module")
def photos(shared_data, tmp_path_factory):
    """The first are enlarged, and take the eight orientations in turn. The rest are as they are."""
    folder, photos = tmp_path_factory.mktemp("real-photos"), list(chosen_photos())
    for index, size in enumerate(SIZES):
        upright, photos[index] = enlarged(open_photo(photos[index]), size), folder / f"{index}.jpg"
        save_turned(upright, 1 + 5 * index % 8, photos[index])
    return photos


@pytest.fixture
def bundled_model():
    return None


@pytest.mark.parametrize("model", ["bundled_model"])
def test_it_gives_the_label_and_sure_of_predict(request, model, photos, build, new_phone, tmp_path):
    site = build(request.getfixturevalue(model), out=tmp_path / "site").path
    host, phone = Host({"": site}), new_phone()
    phone.visit(host.url)
    host.stop()

    predictions = leafmobile.load(next(site.glob("*.tflite"))).predict(*photos)
    rows = list(map(compare, phone.diagnoses(photos), predictions))

    assert len(rows) == 100
    assert sum(row["same_label_and_sure"] for row in rows) >= 99
    assert {each.sure for each in predictions} == {True, False}
    assert phone.errors == []

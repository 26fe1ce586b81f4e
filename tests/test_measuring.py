import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image

import leafmobile
from leafmobile.imaging.lesions.drawing import LEAF_COLOUR, LESION_COLOUR
from leafmobile.imaging.lesions.features import FEATURE_NAMES
from tests.lesions.drawn import BROWN, GREEN, LEAF, SEVERITY, paint, spotted


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def test_the_command_measures_refuses_and_tabulates(command, tmp_path):
    save(tmp_path / "=1+1.png", spotted())
    save(tmp_path / "more/blank.png", paint())
    save(tmp_path / "more/healthy.png", paint((LEAF, GREEN)))
    done = command("measure", "=1+1.png", "more", "--json")
    assert done.returncode == 0
    sick, blank, healthy = json.loads(done.stdout)
    assert sick["severity_percent"] == pytest.approx(SEVERITY, abs=0.6)
    assert (sick["file"], sick["lesion_count"]) == ("=1+1.png", 3)
    assert (blank["severity_percent"], blank["refusal"], blank["drawing"]) == (None, "no leaf found", None)
    assert (healthy["severity_percent"], healthy["lesion_count"]) == (0, 0)
    with (tmp_path / "leafmobile-measure/measurements.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert (rows[0]["file"], rows[0]["drawing"]) == ("'=1+1.png", "'=1+1-measured.jpg")
    assert tuple(rows[0])[-32:] == FEATURE_NAMES
    assert float(rows[0]["red_mean"]) == pytest.approx(BROWN[0], abs=4)
    assert (rows[1]["severity_percent"], rows[1]["not_measured"]) == ("", "no leaf found")


def test_a_large_turned_photo_is_measured_and_drawn_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    large = Image.fromarray(spotted()).resize((2560, 1920), Image.Resampling.NEAREST)
    large.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "leaf.jpg", exif=exif)
    [found] = leafmobile.measure(tmp_path / "leaf.jpg", out=tmp_path)
    assert found.severity_percent == pytest.approx(SEVERITY, abs=0.6)
    assert found.boxes[0] == pytest.approx(8 * np.array([92, 92, 129, 129]), abs=10)
    drawing = np.asarray(Image.open(found.drawing)).astype(int)
    assert drawing.shape == (768, 1024, 3)
    for colour, row, column in [(LEAF_COLOUR, 120, 40), (LESION_COLOUR, 110, 92)]:
        near = drawing[round(3.2 * row), round(3.2 * column) - 8 :][:16]
        assert np.abs(near - colour).max(axis=1).min() < 40


def test_nothing_is_replaced_and_drawings_are_not_measured(tmp_path):
    names = ["a/leaf.png", "b/leaf.png", "leaf-measured.jpg", "leaf.png", "é" * 125 + ".png"]
    photos = [save(tmp_path / name, spotted()) for name in names]
    first = leafmobile.measure(tmp_path, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    second = leafmobile.measure(tmp_path, out=tmp_path)
    assert [each.file for each in first] == [each.file for each in second] == photos
    assert len({*photos, *(each.drawing for each in first + second)}) == 15
    assert all(path.read_bytes() == content for path, content in before.items())
    with pytest.raises(leafmobile.InputError, match="drawings from an earlier"):
        leafmobile.measure(first[0].drawing)


def test_an_unreadable_photo_costs_no_other_its_result(command, tmp_path):
    save(tmp_path / "leaf.png", spotted())
    (tmp_path / "broken.jpg").write_text("not a photo")
    (tmp_path / "empty").mkdir()
    done = command("measure", "broken.jpg", "missing.jpg", "empty", "leaf.png", "--threshold", "125")
    assert done.returncode == 2
    assert float(done.stdout.splitlines()[1].split()[1].rstrip("%")) == pytest.approx(SEVERITY, abs=0.6)
    assert all(f"Cannot read {name}" in done.stderr for name in ("broken.jpg", "missing.jpg", "empty"))


@pytest.mark.parametrize("option", [("--threshold", "256"), ("--threshold", "dark"), ("--out", "leaf.png")])
def test_bad_options_write_nothing(command, tmp_path, option):
    photo = save(tmp_path / "leaf.png", spotted())
    done = command("measure", "leaf.png", *option)
    assert done.returncode == 2
    assert option[1] in done.stderr
    assert list(tmp_path.iterdir()) == [photo]


def test_measuring_needs_no_torch():
    code = "import sys, leafmobile; leafmobile.measure; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_photos_mask_is_not_measured_as_a_leaf(tmp_path):
    photo = save(tmp_path / "images/a.png", spotted())
    save(tmp_path / "masks/a.png", spotted())

    assert [each.file for each in leafmobile.measure(tmp_path)] == [photo]

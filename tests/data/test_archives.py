import shutil
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from leafmobile.data import archives
from leafmobile.data.audit import check_data
from leafmobile.data.layouts import read_dataset
from leafmobile.data.provenance import Provenance
from leafmobile.util.errors import InputError
from tests.data.test_layout_cases import CASES


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    monkeypatch.setattr(archives, "_scratch", {})
    return folder


def zipped(path, members):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("name", ["crop-then-disease", "xlsx-and-farms", "box-table"])
def test_a_zip_reads_as_its_folder(tmp_path, name):
    write, classes, _ = CASES[name]
    write(tmp_path / "leaves")
    archive = shutil.make_archive(tmp_path / "leaves", "zip", tmp_path, "leaves")

    assert check_data(archive).classes == classes


def test_paths_are_reported_and_recorded_inside_the_zip(tmp_path):
    archive = zipped(tmp_path / "a.zip", {"train\\rust\\a.jpg": "x", "train/scab/b.jpg": "y"})
    inside = [archive / "train/rust/a.jpg", archive / "train/scab/b.jpg"]
    assert check_data(archive).as_json()["unreadable"] == list(map(str, inside))

    recorded = Provenance.of(read_dataset(archive))
    archives._scratch.popitem()[1].cleanup()  # as when the process ends
    assert [photo.path for photo, _ in recorded.photos] == inside
    assert [photo.path.read_text() for photo in recorded.still_there("train")] == ["x", "y"]


@pytest.mark.parametrize("name", ["../../out.jpg", "rust\\..\\..\\..\\out.jpg", "{}/out.jpg", "C:/out.jpg"])
def test_nothing_is_written_outside_the_scratch_folder(tmp_path, scratch, name):
    archive = zipped(tmp_path / "a.zip", {"rust/a.jpg": "x", name.format(tmp_path): "y"})
    with pytest.raises(InputError, match="outside its own folder"):
        read_dataset(archive)
    assert set(tmp_path.rglob("*")) == {archive, scratch}


def test_a_zip_past_the_limit_or_damaged_is_refused(tmp_path, scratch, monkeypatch):
    archive = zipped(tmp_path / "a.zip", {"rust/a.jpg": bytes(2000)})
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1999)
    with pytest.raises(InputError, match="the limit is"):
        read_dataset(archive)
    Path(archive).write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(InputError, match="Cannot unpack"):
        read_dataset(archive)
    assert not any(scratch.iterdir())

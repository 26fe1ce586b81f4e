import shutil

import pytest

from leafmobile.data.archives import folder_of
from leafmobile.data.audit import check_data
from leafmobile.data.layouts import list_dataset, read_dataset
from leafmobile.data.layouts.corrections import corrections_file, read_corrections
from leafmobile.review.decisions import Decisions
from tests.data import layout_writers as write
from tests.data.test_layout_cases import folders, photo


def decide(root, **labels):
    dataset = list_dataset(root, with_corrections=False)
    decisions = Decisions(corrections_file(root), folder_of(root), dataset.photos)
    decisions.record({each: labels[each.path.stem] for each in dataset.photos if each.path.stem in labels})
    return decisions


def labels(root):
    return {each.path.stem[-1]: each.label for each in read_dataset(root).photos}


@pytest.fixture
def data(tmp_path):
    folders(tmp_path / "data", ["train/rust", "val/scab"], 2)
    return tmp_path / "data"


def test_corrections_hold_for_the_set_for_a_part_of_it_and_for_the_folder_above(data, capsys):
    decide(data, IMG_0000="SCAB", IMG_0001="", IMG_0002="=odd")

    assert labels(data) == labels(data.parent) == {"0": "scab", "2": "=odd", "3": "scab"}
    assert "2 labels set, 1 photo left out" in capsys.readouterr().err
    assert labels(data / "val") == {"2": "=odd", "3": "scab"}
    assert ",'=odd," in corrections_file(data).read_text(encoding="utf-8-sig")


def test_a_correction_follows_a_move_but_not_a_new_photo_or_a_new_label(data, capsys):
    decide(data, IMG_0000="blight", IMG_0001="blight", IMG_0002="blight")
    (data / "train/rust/day 2").mkdir()
    (data / "train/rust/IMG_0000.jpg").rename(data / "train/rust/day 2/IMG_0000.jpg")
    photo(data / "train/rust/IMG_0001.jpg", like="another leaf")
    (data / "val/scab/IMG_0002.jpg").rename(data / "train/rust/IMG_0002.jpg")

    assert labels(data) == {"0": "blight", "1": "rust", "2": "rust", "3": "scab"}
    assert "Ignoring corrections" in capsys.readouterr().err


def test_a_zips_corrections_lie_beside_it(data):
    archive = data.with_name(shutil.make_archive(data, "zip", data).rpartition("/")[2])
    assert decide(archive, IMG_0003="rust").file == data.with_name("data.zip.leafmobile-corrections.csv")
    assert (labels(archive)["3"], labels(data)["3"]) == ("rust", "scab")


def test_the_file_as_a_spreadsheet_saves_it_and_as_a_second_review_changes_it(data):
    first = decide(data, IMG_0000="roña")
    text = first.file.read_text(encoding="utf-8-sig")
    first.file.write_text(text.replace(",", ";").replace("file;label", "File;Label"), encoding="cp1252")
    decide(data, IMG_0001="scab")
    first.record({list_dataset(data).photos[-1]: ""})

    assert labels(data) == {"0": "roña", "1": "scab", "2": "scab"}


def test_a_photos_boxes_take_its_new_class(tmp_path):
    write.voc(tmp_path, [("a", "rust", "train")])
    decide(tmp_path, a="scab")
    assert [box.label for box in read_dataset(tmp_path).photos[0].boxes] == ["scab"]


def test_corrections_hold_with_and_without_the_crop_in_the_class(tmp_path):
    folders(tmp_path, ["tomato/healthy", "tomato/rust", "potato/healthy", "potato/blight"], 1)
    decide(tmp_path / "tomato", IMG_0000="scab")
    decide(tmp_path, IMG_0002="potato: blight")

    assert (labels(tmp_path)["0"], labels(tmp_path / "potato")["2"]) == ("tomato: scab", "blight")


def test_a_corrected_photo_stays_with_its_farm_and_its_leafs_other_shots(tmp_path):
    for number in range(8):
        photo(tmp_path / f"farm1/{number % 2}/20260301_09{number // 4}00{number}.jpg")
    (tmp_path / "classes.txt").write_text("rust\nscab\n")
    before = check_data(tmp_path).leaves
    decide(tmp_path, **{"20260301_090000": "blight"})

    assert check_data(tmp_path).leaves == before and len(before) == 4
    assert {each.group for each in list_dataset(tmp_path, group="folder").photos} == {"farm1"}


def test_a_column_that_the_user_added_is_kept(data):
    file = decide(data, IMG_0000="scab").file
    heading, row = file.read_text(encoding="utf-8-sig").splitlines()
    file.write_text(f"{heading},Why\n{row},pustules\n")
    decide(data, IMG_0000="blight", IMG_0001="scab")

    assert [each.added for each in read_corrections(file)] == [(("Why", "pustules"),), (("Why", ""),)]

"""Which photos a detector learns from, and where their boxes lie."""

import json
from dataclasses import astuple

import numpy as np
import pytest
from PIL import ExifTags, Image

from leafmobile.data.joining import read_datasets
from leafmobile.data.layouts import read_dataset
from leafmobile.data.photos import open_photo
from leafmobile.tasks.detection.truth import box_labels, for_detection
from tests.data import layout_writers as write
from tests.data.layout_writers import put

SAMPLES = [("a", "rust", "train"), ("b", "scab", "train"), ("c", "rust", "val")]


def labels_by_name(dataset):
    return {photo.path.stem: photo.label for photo in dataset.photos}


@pytest.mark.parametrize("writer", write.BOX_WRITERS)
def test_a_photo_that_no_label_mentions_is_not_taught_as_healthy(tmp_path, writer, capfd):
    writer(tmp_path, SAMPLES)
    put(next(tmp_path.rglob("a.jpg")).with_name("unseen.jpg"))
    dataset = read_dataset(tmp_path, view=for_detection)

    assert labels_by_name(dataset) == {"a": "rust", "b": "scab", "c": "rust"}
    assert "only if a label file or mask says so" in capfd.readouterr().err


def test_an_empty_label_says_nothing_found_but_a_box_with_no_class_does_not(tmp_path):
    write.voc(tmp_path, [*SAMPLES, ("clean", "", "train"), ("unsure", "NA", "train")])
    put(tmp_path / "Annotations/clean.xml", "<annotation></annotation>")
    dataset = read_dataset(tmp_path, view=for_detection)

    assert labels_by_name(dataset) == {"a": "rust", "b": "scab", "c": "rust", "clean": "nothing found"}
    assert [photo.path.stem for photo in dataset.unlabelled] == ["unsure"]


def test_a_box_with_no_class_makes_no_class(tmp_path):
    write.yolo(tmp_path, [*SAMPLES, ("d", "unlabeled", "train")])
    put(tmp_path / "train/labels/d.txt", "0 0.5 0.5 0.9 0.9\n2 0.5 0.5 0.1 0.1")
    dataset = read_dataset(tmp_path, view=for_detection)

    assert (box_labels(dataset), labels_by_name(dataset)["d"]) == (["rust", "scab"], "rust")


def test_withheld_labels_stay_so_beside_a_set_that_has_them(tmp_path):
    for name in ("open", "contest"):
        write.yolo(tmp_path / name, [*SAMPLES, (name, "rust", "test")])
    put(tmp_path / "contest/test/labels/contest.txt", "")
    dataset, _ = read_datasets([tmp_path / "open", tmp_path / "contest"], {}, for_detection)

    assert [photo.path.stem for photo in dataset.split("test")] == ["open"]


def label_as_coco(root, spot):
    rows, columns = np.nonzero(spot)
    box = np.array([columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]).tolist()
    content = {
        "categories": [{"id": 1, "name": "lesion"}],
        "images": [{"id": 1, "file_name": "a.jpg", "width": spot.shape[1], "height": len(spot)}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": box}],
    }
    put(root / "boxes.json", json.dumps(content))


def label_as_voc(root, spot):
    rows, columns = np.nonzero(spot)
    edges = {"xmin": columns.min(), "ymin": rows.min(), "xmax": columns.max() + 1, "ymax": rows.max() + 1}
    put(
        root / "a.xml",
        f"<annotation><size><width>{spot.shape[1]}</width><height>{len(spot)}</height></size>"
        "<object><name>lesion</name><bndbox>"
        + "".join(f"<{tag}>{edge}</{tag}>" for tag, edge in edges.items())
        + "</bndbox></object></annotation>",
    )


def label_as_mask(root, spot):
    (root / "masks").mkdir()
    Image.fromarray(np.uint8(2 * spot)).save(root / "masks/a.png")


@pytest.mark.parametrize("label", [label_as_coco, label_as_voc, label_as_mask])
@pytest.mark.parametrize(
    ("orientation", "tool_reads_exif"), [(6, True), *((n, False) for n in (1, 5, 6, 7, 8))]
)
def test_a_box_lies_on_its_spot_in_the_upright_photo(tmp_path, label, orientation, tool_reads_exif):
    stored = np.zeros((40, 80), bool)
    stored[8:16, 8:32] = True
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored).convert("L").save(tmp_path / "a.jpg", exif=exif)
    upright = np.asarray(open_photo(tmp_path / "a.jpg"))[..., 0] > 127
    label(tmp_path, upright if tool_reads_exif else stored)

    [box] = read_dataset(tmp_path).photos[0].boxes
    places = np.argwhere(upright)[:, ::-1]
    edges = np.array([places.min(0), places.max(0) + 1]) / upright.shape[::-1]
    assert astuple(box)[1:] == pytest.approx(edges.ravel())


def test_a_photo_that_only_its_folder_labels_is_no_example_of_a_box(tmp_path):
    for name in ["rust/a", "healthy/empty", "rust/unseen"]:
        put(tmp_path / f"{name}.jpg")
    put(tmp_path / "classes.txt", "rust")
    put(tmp_path / "rust/a.txt", "0 0.5 0.5 0.2 0.2")
    put(tmp_path / "healthy/empty.txt", "")
    dataset = read_dataset(tmp_path, view=for_detection)

    assert read_dataset(tmp_path).labels == ["healthy", "rust"]
    assert [photo.label for photo in dataset.photos] == ["rust", "nothing found"]
    assert [photo.path.stem for photo in dataset.unlabelled] == ["unseen"]

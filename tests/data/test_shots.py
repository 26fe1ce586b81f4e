"""Shots of one leaf, and the plants or farms that `--group` names, stay in one split."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import ExifTags, Image

from harness.leaves import draw_leaf, write_class_folders
from leafmobile.data.audit import audit_dataset, check_data
from leafmobile.data.cache import PixelCache
from leafmobile.data.dataset import Dataset
from leafmobile.data.folds import Fold
from leafmobile.data.joining import read_datasets
from leafmobile.data.layouts import list_dataset
from leafmobile.data.prepare import prepare_for_training, split
from leafmobile.util.errors import InputError
from tests.data.layout_writers import as_csv, put

LEAVES, SHOTS = 12, 3


def shoot(leaf, shot):
    """Each leaf has its own light, and each shot its own angle and distance."""
    tint = np.random.default_rng(leaf).uniform(0.6, 1.2, 3)
    image = Image.fromarray((np.asarray(draw_leaf(leaf, size=64)) * tint).clip(0, 255).astype(np.uint8))
    return image.rotate(25 * shot).crop((10 + shot, 10, 54 + shot, 54))


def groups(root):
    audit = check_data(root)
    return sorted(sorted(audit.labelled[index].path.name for index in leaf) for leaf in audit.leaves)


def sides(dataset, key):
    found = defaultdict(set)
    for photo in dataset.photos:
        found[key(photo)].add(photo.split)
    return found.values()


def test_consecutive_numbers_that_look_alike_are_one_leaf(tmp_path):
    (tmp_path / "rust").mkdir()
    names = [[f"IMG_{100 + SHOTS * leaf + shot}.jpg" for shot in range(SHOTS)] for leaf in range(LEAVES)]
    for leaf, shots in enumerate(names):
        for shot, name in enumerate(shots):
            shoot(leaf, shot).save(tmp_path / "rust" / name)
    found = groups(tmp_path)
    assert all(any(set(shots) <= set(group) for group in found) for shots in names)
    assert len(found) >= LEAVES - 2

    def leaf_of(photo):
        return (int(photo.path.stem[4:]) - 100) // SHOTS

    for group, together in [(None, True), ("none", False)]:
        audit = audit_dataset(list_dataset(tmp_path, group=group))
        for fold in (None, Fold(1, 3)):
            assert all(len(side) == 1 for side in sides(split(audit, 0, fold), leaf_of)) == together


@pytest.mark.parametrize("recorded_in", ["exif", "name"])
def test_photos_taken_seconds_apart_are_one_leaf_however_they_look(tmp_path, recorded_in):
    (tmp_path / "rust").mkdir()
    names = defaultdict(list)
    for number in range(LEAVES * SHOTS):
        taken = datetime(2026, 3, 1, 9) + timedelta(seconds=120 * (number // SHOTS) + 4 * (number % SHOTS))
        exif = Image.Exif()
        if recorded_in == "exif":
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
        name = f"{number:03}.jpg" if recorded_in == "exif" else f"IMG_{taken:%Y%m%d_%H%M%S}.jpg"
        shoot(number, 0).save(tmp_path / "rust" / name, exif=exif)
        names[number // SHOTS].append(name)
    assert groups(tmp_path) == list(names.values())


def test_a_class_shot_without_a_pause_can_still_be_split(tmp_path):
    (tmp_path / "rust").mkdir()
    for second in range(20):
        draw_leaf(second, size=32).save(tmp_path / "rust" / f"20260301-0900{second:02}.jpg")
    assert {"train", "val"} <= {photo.split for photo in split(check_data(tmp_path), 0).photos}


def test_crops_that_are_alike_only_by_chance_are_not_called_one_leaf(tmp_path):
    (tmp_path / "rust").mkdir()
    for number, colour in enumerate(np.random.default_rng(0).normal((140, 90, 40), 12, (300, 3)).astype(int)):
        crop = Image.new("RGB", (16, 16), (60, 120 + number % 7, 50))
        crop.paste(tuple(colour), (3, 3, 13, 13))
        crop.save(tmp_path / "rust" / f"{number}.png")

    assert len(check_data(tmp_path).shot_links) < 0.1 * 300


def test_an_import_keeps_the_shots_of_a_leaf_in_one_half(tmp_path):
    from leafmobile.importing.drafting import split_for_import  # it starts PyTorch

    for number in range(LEAVES * SHOTS):
        shoot(number, 0).save(tmp_path / f"20260301_09{number // SHOTS * 2:02}{number % SHOTS:02}.jpg")
    photos = split_for_import(
        audit_dataset(Dataset(tmp_path, list_dataset(tmp_path, require_labels=False).unlabelled))
    )

    assert len({(photo.path.stem[:-2], photo.split) for photo in photos}) == LEAVES
    assert sum(photo.split == "val" for photo in photos) == LEAVES * SHOTS / 2


@pytest.mark.parametrize("held_out", ["val", "test"])
def test_an_import_is_not_judged_on_copies_of_its_training_photos(tmp_path, held_out):
    from leafmobile.importing.drafting import split_for_import

    write_class_folders(tmp_path / "train", 2)
    write_class_folders(tmp_path / held_out, 2, first_seed=500)
    Image.open(min(tmp_path.glob("train/rust/*"))).save(copy := tmp_path / held_out / "rust/copy.jpg")
    splits = {photo.path: photo.split for photo in split_for_import(check_data(tmp_path))}

    assert {path for path in splits if splits[path] == "train"} == {copy, *tmp_path.glob("train/*/*")}


def test_one_real_leaf_stays_in_one_split(shared_data, tmp_path):
    (tmp_path / "cercospora").mkdir()
    for photo in (shared_data / "small-sets/chilli").glob("*/cercospora/*.jpg"):
        (tmp_path / "cercospora" / photo.name).symlink_to(photo)
    [leaf] = [group for group in groups(tmp_path) if "IMG_3574.jpg" in group]
    assert (len(leaf), leaf[-1]) == (15, "IMG_3590.jpg")


@pytest.fixture
def farms(tmp_path):
    rows = [(f"{n}.jpg", ["rust", "scab"][n % 2], f"farm {n // 6}") for n in range(36)]
    for number, (name, label, farm) in enumerate(rows):
        (tmp_path / farm / label).mkdir(parents=True, exist_ok=True)
        shoot(number, 0).save(tmp_path / farm / label / name)
    put(tmp_path / "notes.csv", as_csv([("photo", "Farm"), *((name, farm) for name, _, farm in rows)]))
    return tmp_path


@pytest.mark.parametrize("group", ["farm", "folder"])
@pytest.mark.parametrize("fold", [None, Fold(1, 3), Fold(3, 3)])
def test_a_group_stays_in_one_split(farms, group, fold):
    dataset = split(audit_dataset(list_dataset(farms, group=group)), 0, fold)

    assert len(dataset.photos) == 36
    assert set(map(frozenset, sides(dataset, lambda photo: photo.path.parts[-3]))) == {
        frozenset([name]) for name in ("train", "val", "test")
    }


def test_groups_too_few_for_a_test_split_are_said_to_be(farms, tmp_path_factory, capfd):
    listed = list_dataset(farms, group="farm")
    kept = sorted({photo.group for photo in listed.photos})[:2]
    two = replace(listed, photos=[photo for photo in listed.photos if photo.group in kept])

    for dataset, too_few in [(listed, False), (two, True)]:
        with PixelCache(32, tmp_path_factory.mktemp("cache")) as cache:
            assert bool(prepare_for_training(dataset, cache, seed=0).split("test")) != too_few
        assert ("too few groups to hold one out for a test" in capfd.readouterr().err) == too_few


def test_an_unknown_group_column_is_refused_with_the_known_ones(farms):
    with pytest.raises(InputError, match=r"no column 'plot' .* have Farm"):
        list_dataset(farms, group="plot")


def test_of_several_sets_one_with_the_group_column_is_enough(farms, tmp_path_factory):
    roots = [farms, write_class_folders(tmp_path_factory.mktemp("lab"), 1)]
    joined, _ = read_datasets(roots, {}, group="farm")

    assert sum(bool(photo.group) for photo in joined.photos) == 36
    with pytest.raises(InputError, match="column 'plot'"):
        read_datasets(roots, {}, group="plot")


@pytest.mark.parametrize(("last_column", "plants"), [("model_sha256", 6), ("camera", 0)])
def test_the_plants_of_our_apps_table_are_groups_unasked(farms, last_column, plants):
    rows = [(f"{number}.jpg", f"p{number // 6}", "0123") for number in range(36)]
    put(farms / "notes.csv", as_csv([("file", "plant", last_column), *rows]))

    assert len({photo.group for photo in list_dataset(farms).photos} - {""}) == plants

from collections import Counter
from pathlib import Path

import pytest

from leafmobile.data.dataset import Photo
from leafmobile.data.folds import Fold, split_for_fold
from leafmobile.util.errors import InputError


def photos_of(label, count, split=None, name="{}"):
    return [Photo(Path(label, name.format(number) + ".jpg"), label, split) for number in range(count)]


def all_folds(photos, links, count, seed=0):
    return [
        {photo.path: photo.split for photo in split_for_fold(photos, links, Fold(number, count), seed)}
        for number in range(1, count + 1)
    ]


def test_folds_are_stratified_and_keep_copies_together():
    photos = photos_of("common", 50, "train") + photos_of("rare", 10, "val")
    links = [(0, 1), (1, 2), (50, 51)]
    folds = all_folds(photos, links, 5)

    for splits in folds:
        assert Counter(path.parent.name for path in splits if splits[path] == "test") == {
            "common": 10,
            "rare": 2,
        }
        assert {path.parent.name for path in splits if splits[path] == "val"} == {"common", "rare"}
        assert all(splits[photos[a].path] == splits[photos[b].path] for a, b in links)
    assert all(sum(splits[photo.path] == "test" for splits in folds) == 1 for photo in photos)
    assert folds != all_folds(photos, links, 5, seed=1)


def test_a_given_test_photo_and_its_copy_take_no_part():
    photos = photos_of("a", 1, "test", "held") + photos_of("a", 20)

    assert all(
        splits.keys() == {photo.path for photo in photos[2:]} for splits in all_folds(photos, [(0, 1)], 3)
    )


def test_no_shot_next_to_a_scored_one_is_trained_or_validated_on():
    for splits in all_folds(photos_of("rust", 160, name="RS_Rust {}"), [], 10):
        numbers = {int(path.stem.split()[1]): split == "test" for path, split in splits.items()}
        scored = [number for number in numbers if numbers[number]]

        assert 10 <= len(scored) <= 20
        assert min(abs(number - other) for number in scored for other in numbers if not numbers[other]) > 3


def test_more_folds_than_leaves_are_refused():
    with pytest.raises(InputError, match="3 different leaves for 4 folds"):
        all_folds(photos_of("a", 4), [(0, 1)], 4)

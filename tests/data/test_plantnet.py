import json
import shutil

import pytest

from leafmobile.data.layouts import read_dataset
from leafmobile.util.errors import InputError
from tests.data.layout_writers import put

NAMES = "plantnet300K_species_id_2_name.json"


@pytest.mark.parametrize("folder", ["images/{}", "images_{}"])
def test_species_get_their_names_and_namesakes_stay_apart(tmp_path, folder):
    (tmp_path / NAMES).write_text(json.dumps({"11": "Aa bé L.", "12": "Cc dd", "13": "Cc dd", "14": "Ee"}))
    for split, species in [("train", 11), ("train", 12), ("train", 13), ("val", 11), ("test", 13)]:
        put(tmp_path / folder.format(split) / str(species) / "a.jpg")

    assert sorted((photo.label, photo.split) for photo in read_dataset(tmp_path).photos) == [
        ("Aa bé L.", "train"),
        ("Aa bé L.", "val"),
        ("Cc dd (12)", "train"),
        ("Cc dd (13)", "test"),
        ("Cc dd (13)", "train"),
    ]


def test_the_real_names_load_and_an_unknown_id_is_refused(tmp_path, shared_data):
    shutil.copy(shared_data / "label-files" / NAMES, tmp_path)
    put(tmp_path / "images/train/1355868/a.jpg")
    put(tmp_path / "images/train/1355932/a.jpg")
    assert read_dataset(tmp_path).labels == ["Lactuca virosa L.", "Pelargonium graveolens L'Hér."]

    put(tmp_path / "images/train/7/a.jpg")
    with pytest.raises(InputError, match="no name for the folder '7'"):
        read_dataset(tmp_path)

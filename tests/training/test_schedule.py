import pytest
import torch

import leafmobile
from leafmobile.models.msnet import MSNet
from leafmobile.training.schedule import default_epochs, side_in
from tests.training.runs import BRIEF


def test_training_from_scratch_gets_more_epochs_and_most_on_few_photos():
    assert [default_epochs(photos, pretrained=True) for photos in (300, 3750, 50_000)] == [30, 20, 10]
    assert [default_epochs(photos, pretrained=False) for photos in (300, 750, 50_000)] == [250, 200, 60]


def test_photos_grow_to_the_full_size_well_before_the_end():
    assert [side_in(epoch, 10, 256, 0.5) for epoch in range(10)] == [
        128,
        160,
        160,
        192,
        192,
        224,
        224,
        256,
        256,
        256,
    ]
    assert [side_in(0, 1, 256, 0.5), side_in(0, 10, 256, 1), side_in(0, 10, 48, 0.5)] == [256, 256, 48]


def test_the_network_trains_on_the_growing_photos(leaf_data, tmp_path, monkeypatch):
    early, sides = MSNet.forward_early, []

    def watched(self, images):
        if self.training and torch.is_grad_enabled():
            sides.append(images.shape[2])
        return early(self, images)

    monkeypatch.setattr(MSNet, "forward_early", watched)
    choices = {"arch": "msnet", "size": 96, "options": {"search": False}}
    leafmobile.train(leaf_data, out=tmp_path, **BRIEF | choices)

    assert (sides[0], sides[-1]) == (64, 96)


def test_a_network_of_one_size_refuses_to_start_smaller(leaf_data, tmp_path):
    with pytest.raises(leafmobile.InputError, match=r"one size only\. Leave out --first-size"):
        leafmobile.train(leaf_data, out=tmp_path, arch="plain-cnn", size=128, first_size=0.5)

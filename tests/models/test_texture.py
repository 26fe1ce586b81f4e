import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from leafmobile.models import texture
from leafmobile.models.texture import TextureHead


def textures_of(targets, random):
    """Each class raises a channel of its own, by less than the light that all channels share."""
    light = random.normal(size=(len(targets), 1))
    noise = 0.2 * random.normal(size=(len(targets), 5))
    return torch.tensor(np.exp(0.6 * np.eye(5)[targets] + light + noise) * [1, 2, 3, 4, 5]).float()


def test_it_is_a_linear_discriminant_analysis_of_the_saturated_channels(monkeypatch):
    monkeypatch.setattr(texture, "SHRINKAGE", 0)
    random, targets, head = np.random.default_rng(0), np.arange(3000) % 3, TextureHead(5, 3)
    seen, unseen = textures_of(targets, random), textures_of(targets, random)

    head.fit(seen, torch.tensor(targets))

    seen_saturated, saturated = (each / (each + 1 / head.channel_scales) for each in (seen, unseen))
    expected = LinearDiscriminantAnalysis().fit(seen_saturated, targets).predict_proba(saturated)
    logits = head(head.saturated(unseen))
    assert logits.softmax(1).numpy() == pytest.approx(expected, abs=0.02)
    assert (logits.argmax(1).numpy() == targets).mean() > 0.9


def test_it_is_silent_until_fitted():
    assert not TextureHead(5, 3)(torch.rand(4, 5)).any()


def test_one_photo_a_class_and_dead_channels_still_tell_the_classes_apart():
    head, photos = TextureHead(5, 2), torch.eye(5)[:2]

    head.fit(photos, torch.tensor([0, 1]))

    logits = head(head.saturated(photos))
    assert logits.isfinite().all() and logits.argmax(1).tolist() == [0, 1]

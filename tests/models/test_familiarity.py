import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from leafmobile.models.familiarity import Familiarity
from leafmobile.models.summary import Summary

AXES = torch.eye(16)
USUAL, STRANGE = AXES[2] + AXES[3], AXES[2] - AXES[3]


def embeddings_of(targets, random):
    """Two classes that vary ten times as much along USUAL as along any other direction."""
    usual = 0.2 * random.normal(size=(len(targets), 1)) * USUAL.numpy()
    return torch.tensor(np.eye(16)[targets] + usual + 0.02 * random.normal(size=usual.shape)).float()


@pytest.fixture
def fitted():
    targets = np.arange(2000) % 2
    embeddings = embeddings_of(targets, np.random.default_rng(0))
    familiarity = Familiarity(classes=2, width=16)
    familiarity.level_channels(embeddings)
    familiarity.fit(embeddings, torch.tensor(targets))
    return familiarity, embeddings, targets


def test_it_is_the_mahalanobis_distance_to_the_nearest_class_mean(fitted):
    familiarity, embeddings, targets = fitted
    scales = familiarity.channel_scales
    units = torch.nn.functional.normalize(embeddings * scales).numpy()
    means = np.stack([units[targets == target].mean(0) for target in (0, 1)])
    variances, axes = np.linalg.eigh(np.cov((units - means[targets]).T, bias=True))
    rest = variances[:-2].mean() + variances.sum() / len(units)
    variances[:-2] = rest
    photos = torch.nn.functional.normalize(torch.randn(20, 16, generator=torch.Generator().manual_seed(1)))

    distances = cdist(photos.numpy(), means, "mahalanobis", VI=axes / variances @ axes.T).min(1)

    assert familiarity(7 * photos / scales).ravel().numpy() == pytest.approx(
        1 - rest * distances**2, abs=1e-4
    )


def test_quiet_channels_count_for_more_but_not_without_end(fitted):
    familiarity, embeddings, _ = fitted
    spread = (embeddings * familiarity.channel_scales).std(0)

    assert embeddings.std(0).max() > 20 * embeddings.std(0).min()
    assert 1.2 < spread.max() / spread.min() < 1.6


def test_a_usual_difference_counts_for_less_than_a_strange_one_of_the_same_size(fitted):
    typical, usual, strange = fitted[0](AXES[0] + 0.2 * torch.stack([0 * USUAL, USUAL, STRANGE]))

    assert typical - usual < (typical - strange) / 5


def test_one_photo_a_class_and_a_class_with_none_stay_finite():
    familiarity = Familiarity(classes=3, width=8)
    familiarity.fit(torch.eye(8)[:2], torch.tensor([0, 1]))

    assert familiarity(torch.eye(8)[:2]).ravel().tolist() == pytest.approx([1, 1], abs=1e-4)
    assert familiarity(torch.zeros(1, 8)).isfinite().all()


@pytest.mark.parametrize("told_by", ["embedding", "texture"])
def test_decoys_cost_what_is_like_them_and_leave_most_photos_alone(fitted, told_by):
    _, embeddings, targets = fitted
    familiarity = Familiarity(classes=2, width=16, extra_width=2)
    familiarity.fit(embeddings, torch.tensor(targets))
    photos = Summary(embeddings, torch.rand(len(embeddings), 2, generator=torch.Generator().manual_seed(0)))
    # In ways that distance alone forgives.
    shift = {"embedding": 1.5 * USUAL, "texture": torch.tensor([3.0, 0])}[told_by]
    decoys = photos._replace(**{told_by: getattr(photos, told_by) + shift})
    before = familiarity(*photos), familiarity(*decoys)

    familiarity.fit_decoys(photos, [decoys])

    assert (familiarity(*photos) == before[0]).float().mean() == pytest.approx(0.97, abs=0.002)
    assert (before[1] - familiarity(*decoys)).median() > 0.1

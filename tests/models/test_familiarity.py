import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from leafmobile.models.familiarity import Familiarity


def embeddings_of(targets, random):
    """Two classes that vary ten times as much along axes 2 and 3 as along the others."""
    spread = np.r_[0.02, 0.02, 0.2, 0.2, np.full(12, 0.02)]
    return torch.tensor(np.eye(16)[targets] + spread * random.normal(size=(len(targets), 16))).float()


@pytest.fixture
def fitted():
    targets = np.arange(2000) % 2
    embeddings = embeddings_of(targets, np.random.default_rng(0))
    familiarity = Familiarity(classes=2, width=16)
    familiarity.fit(embeddings, torch.tensor(targets))
    return familiarity, torch.nn.functional.normalize(embeddings).numpy(), targets


def test_it_is_the_mahalanobis_distance_to_the_nearest_class_mean(fitted):
    familiarity, units, targets = fitted
    means = np.stack([units[targets == target].mean(0) for target in (0, 1)])
    variances, axes = np.linalg.eigh(np.cov((units - means[targets]).T, bias=True))
    rest = variances[:-2].mean() + variances.sum() / len(units)
    variances[:-2] = rest
    photos = torch.nn.functional.normalize(torch.randn(20, 16, generator=torch.Generator().manual_seed(1)))

    distances = cdist(photos.numpy(), means, "mahalanobis", VI=axes / variances @ axes.T).min(1)

    assert familiarity(7 * photos).ravel().numpy() == pytest.approx(1 - rest * distances**2, abs=1e-4)


def test_a_usual_difference_counts_for_less_than_a_strange_one_of_the_same_size(fitted):
    usual, strange = torch.eye(16)[0] + 0.3 * torch.eye(16)[[2, 9]]

    assert 1 - fitted[0](usual[None]) < (1 - fitted[0](strange[None])) / 10


def test_one_photo_a_class_and_a_class_with_none_stay_finite():
    familiarity = Familiarity(classes=3, width=8)
    familiarity.fit(torch.eye(8)[:2], torch.tensor([0, 1]))

    assert familiarity(torch.eye(8)[:2]).ravel().tolist() == pytest.approx([1, 1], abs=1e-4)
    assert familiarity(torch.zeros(1, 8)).isfinite().all()


def test_decoys_cost_what_is_like_them_and_leave_most_photos_alone(fitted):
    familiarity, units, _ = fitted
    photos, axes = torch.tensor(units), torch.eye(16)
    # Along a direction in which the photos vary much, so that distance alone forgives it.
    like_decoy = (axes[0] + 1.5 * axes[2])[None]
    before = familiarity(photos), familiarity(like_decoy)

    familiarity.fit_decoys(photos, [axes[:2] + 2 * axes[2], axes[[10]], axes[[11]]])

    assert 0.9 <= (familiarity(photos) == before[0]).float().mean() <= 0.97
    assert familiarity(like_decoy) < before[1] - 0.3

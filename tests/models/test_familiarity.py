import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from leafmobile.models.familiarity import Familiarity, Flattening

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
    familiarity.fit(embeddings, torch.tensor(targets))
    return familiarity, embeddings, targets


def test_it_is_the_mahalanobis_distance_to_the_nearest_class_mean(fitted):
    familiarity, embeddings, targets = fitted
    units = torch.nn.functional.normalize(embeddings).numpy()
    means = np.stack([units[targets == target].mean(0) for target in (0, 1)])
    variances, axes = np.linalg.eigh(np.cov((units - means[targets]).T, bias=True))
    rest = variances[:-2].mean() + variances.sum() / len(units)
    variances[:-2] = rest
    photos = torch.nn.functional.normalize(torch.randn(20, 16, generator=torch.Generator().manual_seed(1)))

    distances = cdist(photos.numpy(), means, "mahalanobis", VI=axes / variances @ axes.T).min(1)

    assert familiarity(7 * photos).ravel().numpy() == pytest.approx(1 - rest * distances**2, abs=1e-4)


def test_standardized_parts_of_any_size_count_alike_and_so_does_a_photos_distance():
    random = torch.Generator().manual_seed(0)
    parts = [100 * torch.randn(2000, 8, generator=random), 5 + 0.01 * torch.randn(2000, 8, generator=random)]
    features, familiarity = torch.cat(parts, 1), Familiarity(classes=1, width=16)
    familiarity.standardize(parts)
    familiarity.fit(features, torch.zeros(2000).long())

    steps = features.std(0) * torch.stack([3 * AXES[0], 3 * AXES[8], 9 * AXES[8]])
    loud, quiet, farther = (1 - familiarity(features.mean(0) + steps)).ravel().tolist()

    assert loud == pytest.approx(quiet, rel=0.15) and farther > 3 * quiet


def test_a_usual_difference_counts_for_less_than_a_strange_one_of_the_same_size(fitted):
    typical, usual, strange = fitted[0](AXES[0] + 0.2 * torch.stack([0 * USUAL, USUAL, STRANGE]))

    assert typical - usual < (typical - strange) / 5


def test_one_photo_a_class_and_a_class_with_none_stay_finite():
    familiarity = Familiarity(classes=3, width=8)
    familiarity.fit(torch.eye(8)[:2], torch.tensor([0, 1]))

    assert familiarity(torch.eye(8)[:2]).ravel().tolist() == pytest.approx([1, 1], abs=1e-4)
    assert familiarity(torch.zeros(1, 8)).isfinite().all()


def test_it_is_one_less_the_discounted_distance_to_the_nearest_class_mean():
    features = 3 + torch.randn(60, 32, generator=torch.Generator().manual_seed(0))
    familiarity, targets = Familiarity(classes=3, width=32), torch.arange(60) % 3
    familiarity.fit(features, targets)
    units = features / features.norm(dim=1, keepdim=True)
    gaps = units[:, None] - torch.stack([units[targets == each].mean(0) for each in range(3)])
    distances = gaps.square().sum(2) - (gaps @ familiarity.discount.T).square().sum(2)

    for size in (1, 1e4):
        torch.testing.assert_close(familiarity(size * features), 1 - distances.amin(1, keepdim=True))
    assert familiarity(torch.zeros(1, 32)) < -0.8


def test_flattening_keeps_familiar_logits_and_the_order_of_all_others():
    flattening, logits = Flattening(), torch.tensor([[4.0, -2, 6]]).repeat(4, 1)
    familiarity = torch.tensor([[0.9], [0.7], [0.6], [-50]])
    assert torch.equal(flattening(logits, familiarity), logits)

    flattening.fit(ramp_start=0.6, ramp_end=0.8)

    scales = torch.tensor([[1], [0.5], [0.01], [0.01]])
    torch.testing.assert_close(flattening(logits, familiarity), scales * logits)
    restored, _ = flattening.undo((scales * logits).softmax(1).numpy(), familiarity.numpy())
    assert restored == pytest.approx(logits.softmax(1).numpy(), abs=1e-4)


def test_no_lead_survives_flattening():
    flattening = Flattening()
    flattening.fit(ramp_start=0.6, ramp_end=0.8)

    probabilities = flattening(torch.tensor([[-900.0, 2000]]), torch.tensor([[0.5]])).softmax(1)

    assert 0.5 < probabilities[0, 1] < 0.65


@pytest.mark.parametrize("ramp_start", [0.5, 0.998])
def test_flattening_is_complete_at_the_threshold_however_alike_the_validation_photos_are(ramp_start):
    flattening = Flattening()

    flattening.fit(ramp_start, ramp_end=ramp_start)

    assert flattening(torch.ones(1), torch.tensor([ramp_start, 1])).tolist() == pytest.approx([0.01, 1])

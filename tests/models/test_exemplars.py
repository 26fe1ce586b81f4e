import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from leafmobile.models import exemplars
from leafmobile.models.exemplars import DIRECTIONS, RIDGE, Exemplars, support

WIDTH = 80
CORNERS = torch.tensor([[1.0, 1], [-1, -1], [1, -1], [-1, 1]])
MIXING = torch.randn(3, WIDTH, generator=torch.Generator().manual_seed(0))


def textures(counts, seed, elsewhere=0):
    """A cloud at each corner of a square. Opposite corners share a class, so no line parts the classes."""
    random = torch.Generator().manual_seed(seed)
    corners = torch.arange(4).repeat_interleave(torch.tensor(counts))
    places = torch.hstack([CORNERS[corners], torch.full((len(corners), 1), elsewhere)])
    places += 0.3 * torch.randn(places.shape, generator=random)
    return places @ MIXING + 0.01 * torch.randn(len(corners), WIDTH, generator=random), corners // 2


def fitted(texture, targets):
    head = Exemplars(WIDTH, 2)
    head.fit(texture, targets, np.random.default_rng(0))
    return head


def own_votes(head, texture, targets):
    return head(texture)[range(len(targets)), targets]


def test_they_tell_apart_classes_that_no_discriminant_can():
    seen, (unseen, targets) = textures([50] * 4, 0), textures([50] * 4, 1)

    assert (fitted(*seen)(unseen).argmax(1) == targets).float().mean() > 0.98
    assert LinearDiscriminantAnalysis().fit(*seen).score(unseen, targets) < 0.7


def test_their_votes_are_a_ridge_regression_on_the_likeness_to_each_photo():
    (seen, targets), (unseen, _) = textures([50] * 4, 0), textures([50] * 4, 1)
    head = fitted(seen, targets)

    def likeness(texture):
        return (1 - cdist(head.projection(texture), head.projection(seen), "sqeuclidean")).clip(0) ** 8

    ridge = Ridge(RIDGE * (likeness(seen) ** 2).sum(0).mean(), fit_intercept=False)
    expected = ridge.fit(likeness(seen), np.eye(2)[targets]).predict(likeness(unseen))
    assert head(unseen).numpy() == pytest.approx(expected, abs=1e-3)


def test_their_votes_fade_away_from_the_training_photos():
    head = fitted(*textures([50] * 4, 0))

    assert own_votes(head, *textures([50] * 4, 1)).median() == pytest.approx(1, abs=0.1)
    assert head(textures([50] * 4, 1, elsewhere=3)[0]).abs().max() < 0.2


def test_a_rare_class_gets_its_votes_even_when_few_photos_are_remembered(monkeypatch):
    monkeypatch.setattr(exemplars, "EXEMPLARS", 32)
    head = fitted(*textures([1000, 1000, 10, 10], 0))

    assert own_votes(head, *textures([0, 0, 50, 50], 1)).median() > 0.7


def test_they_are_silent_until_fitted():
    assert not Exemplars(WIDTH, 2)(torch.rand(4, WIDTH)).any()


@pytest.mark.parametrize("photos", [torch.eye(WIDTH)[:2], torch.eye(WIDTH)[[0, 1] * DIRECTIONS]])
def test_one_photo_a_class_or_copies_of_it_still_tell_the_classes_apart(photos):
    targets = torch.arange(len(photos)) % 2

    assert own_votes(fitted(photos, targets), photos, targets) == pytest.approx(1, abs=0.05)


def test_fewer_photos_than_directions_still_vote_for_new_ones():
    random = torch.Generator().manual_seed(0)
    (seen, targets), (unseen, its_targets) = textures([3] * 4, 0), textures([50] * 4, 1)
    seen, unseen = (each + 0.3 * torch.randn(each.shape, generator=random) for each in (seen, unseen))

    assert own_votes(fitted(seen, targets), unseen, its_targets).median() > 0.5


def test_an_answer_loses_only_the_support_that_it_lacks():
    head = Exemplars(WIDTH, 2)
    head.enough_support.fill_(0.6)
    votes = torch.tensor([[0.9, 0.0], [0.2, 0.9], [0.8, 0.2]])
    probabilities = torch.tensor([[1.0, 0.0], [1.0, 0.0], [0.5, 0.5]])

    assert head.shortfall(support(votes, probabilities)).ravel().tolist() == pytest.approx([0, 0.4, 0.1])

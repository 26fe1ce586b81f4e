"""Fitting all of a classifier that needs no gradients, once its backbone is trained."""

import numpy as np
import torch
from torch import Tensor, nn

from leafmobile.data.examples import Examples, in_batches
from leafmobile.data.sampling import balanced_order
from leafmobile.imaging.augment import augment
from leafmobile.models.classifier import Classifier
from leafmobile.models.exemplars import EXEMPLARS, support
from leafmobile.models.leafnet import TextureClassifier
from leafmobile.models.summary import Summary
from leafmobile.scoring.answers import Answers
from leafmobile.scoring.calibration import calibrate_heads, enough_support
from leafmobile.tasks.classification.outliers import outliers_by_kind, relit_photos

MOST_VIEWS_PER_PHOTO = 4


@torch.no_grad()
def fit_heads(model: Classifier, train: Examples, val: Examples, seed: int) -> Answers:
    """Leave `model` on the CPU, and give its answers to the validation photos."""
    random, targets = np.random.default_rng(seed), torch.from_numpy(train.targets)
    seen, unseen = model.summarise(train.batches()), model.summarise(val.batches())
    decoys = list(map(model.summarise, outliers_by_kind(train, model.preprocessing, random)))
    relit = model.summarise(relit_photos(train, random))
    textured = model if isinstance(model, TextureClassifier) else None
    exemplars = textured and textured.exemplars
    viewed = balanced_order(train.targets, _view_count(len(train)) if exemplars else 0, random)
    views = [model.summarise([augment(train.pixels(batch), random)]) for batch in in_batches(viewed)]
    leaves = Summary.joined([seen, *views])

    heads: list[tuple[nn.Module, Tensor]] = [(model.cpu().head, model.head_input(unseen))]
    if textured:
        texture_head = textured.texture_head
        texture_head.fit(seen.extra, targets)
        heads.append((texture_head, texture_head.saturated(unseen.extra)))
        # It helps LeafNet. On MS-Net it turns no more away, and doubles what int8 does to familiarity.
        model.familiarity.level_channels(seen.embedding)
        if exemplars:
            classes = torch.cat([targets, targets[viewed]])
            exemplars.fit(texture_head.saturated(leaves.extra), classes, random)
            heads.append((exemplars.say, textured.logits_and_votes(unseen)[1]))
    if val.labelled:
        calibrate_heads(heads, torch.from_numpy(val.targets))
    if not model.has_familiarity:
        return Answers(*(output.numpy() for output in model.outputs(unseen)))

    model.familiarity.fit(seen.embedding, targets)
    model.familiarity.fit_decoys(Summary.joined([leaves, relit]), decoys)
    if textured and exemplars:
        logits, votes = textured.logits_and_votes(unseen)
        supports, right = support(votes, logits.softmax(1)), logits.argmax(1).numpy() == val.targets
        exemplars.enough_support.fill_(enough_support(supports.numpy(), right, val.sources))
    return Answers(*(output.numpy() for output in model.outputs(unseen)))


def _view_count(photos: int) -> int:
    """A small set shows too little of how framing and focus change a texture. In a large one, views crowd
    out photos that tell more, so they take only the exemplars' spare places."""
    return min(max(EXEMPLARS - photos, 0), MOST_VIEWS_PER_PHOTO * photos)

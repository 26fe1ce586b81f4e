"""Fitting all of a classifier that needs no gradients, once its backbone is trained."""

import numpy as np
import torch
from torch import Tensor, nn

from leafmobile.answers import Answers
from leafmobile.data.augment import augment
from leafmobile.data.examples import Examples, in_batches
from leafmobile.models.classifier import Classifier
from leafmobile.models.exemplars import support
from leafmobile.models.summary import Summary
from leafmobile.training.decoys import decoys_by_kind, relit_photos
from leafmobile.training.schedule import balanced_order
from leafmobile.training.sureness import calibrate_heads, enough_support

VARIED_PER_PHOTO = 4
MOST_VARIED = 1280


@torch.no_grad()
def fit_heads(model: Classifier, train: Examples, val: Examples, seed: int) -> Answers:
    """Leave `model` on the CPU, and give its answers to the validation photos."""
    random, targets = np.random.default_rng(seed), torch.from_numpy(train.targets)
    seen, unseen = model.summarise(train.batches()), model.summarise(val.batches())
    decoys = list(map(model.summarise, decoys_by_kind(train, model.size, random)))
    relit = model.summarise(relit_photos(train, random))
    heads: list[tuple[nn.Module, Tensor]] = [(model.cpu().head, unseen.embedding)]
    if model.texture_head:
        saturated = model.texture_head.saturated
        model.texture_head.fit(seen.texture, targets)
        heads.append((model.texture_head, saturated(unseen.texture)))
        # It helps LeafNet. On MS-Net it turns no more away, and doubles what int8 does to familiarity.
        model.familiarity.level_channels(seen.embedding)
    if model.exemplars:
        varied, its_targets = _varied_textures(model, train, random)
        texture = saturated(torch.cat([seen.texture, varied]))
        model.exemplars.fit(texture, torch.cat([targets, its_targets]), random)
        votes = model.exemplars(saturated(unseen.texture))
        heads.append((model.exemplars.say, votes))
    model.familiarity.fit(seen.embedding, targets)
    model.familiarity.fit_decoys(Summary.joined([seen, relit]), decoys)
    calibrate_heads(heads, torch.from_numpy(val.targets))
    if model.exemplars:
        probabilities, _ = model.outputs(unseen)
        right = probabilities.argmax(1).numpy() == val.targets
        bar = enough_support(support(votes, probabilities).numpy(), right, val.sources)
        model.exemplars.enough_support.fill_(bar)
    return Answers(*(output.numpy() for output in model.outputs(unseen)))


def _varied_textures(
    model: Classifier, train: Examples, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """With their classes. A small set shows too little of how one leaf's texture changes with the view."""
    order = balanced_order(train.targets, min(VARIED_PER_PHOTO * len(train), MOST_VARIED), random)
    varied = model.summarise(augment(train.pixels(batch), random) for batch in in_batches(order))
    return varied.texture, torch.from_numpy(train.targets[order])

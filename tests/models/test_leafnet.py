import json

import numpy as np
import pytest
import torch

import leafmobile
from leafmobile.artifacts.contract import IMAGE
from leafmobile.compiler.ir.execute import run_as_file, to_images
from leafmobile.compiler.quantize.equalize import equalize
from leafmobile.imaging.pixels import fit_to_input
from leafmobile.models import build_network
from leafmobile.models.stored import load_classifier
from tests import networks
from tests.leaves import SPOT_COLOURS, draw_leaf
from tests.networks import drawn_photos
from tests.training.runs import BRIEF, interrupt

# At this rate the class layer learns nothing.
BRIEF_LEAFNET = BRIEF | {"arch": "leafnet", "epochs": 1, "learning_rate": 1e-6}


def test_its_graph_is_convolutions_and_sums_straight_from_the_pixels():
    pixels = drawn_photos(2)
    model = build_network("leafnet", 3, pixels.shape[1])
    graph = model.trace()

    assert [node.op for node in graph.consumers(IMAGE)] == ["conv"]
    assert {node.op for node in graph.nodes if len(node.shape) == 4} == {"conv", "add", "mean"}
    np.testing.assert_allclose(run_as_file(graph, pixels)[0], model.answer(pixels)[0], atol=1e-5)


def test_the_texture_is_the_means_after_the_early_depthwise_layers_and_changes_no_feature():
    backbone, means = build_network("leafnet", 3, 64).backbone.eval(), []
    images = torch.randn(2, 3, 64, 64)
    features, texture = backbone.forward_with_texture(images)
    for block in [block for stage in backbone.trunk.blocks for block in stage][1:9]:
        block.bn2.register_forward_hook(lambda _, __, output: means.append(output.mean((2, 3))))

    assert torch.equal(features, backbone.forward_features(images))
    assert torch.equal(texture, torch.cat(means, 1)) and texture.shape == (2, 1288)


def test_equalisation_reaches_the_layers_that_give_the_texture_and_changes_no_answer():
    original, images = networks.graph("leafnet", "fp32"), to_images(drawn_photos(8))
    graph = original.copy()
    equalize(graph, [images])

    [texture] = [node for node in graph.nodes if node.op == "concat"]
    [scales] = [node.inputs[1] for node in graph.consumers(texture.name) if node.op == "mul"]
    assert (graph.constants[scales] != original.constants[scales]).mean() > 0.5
    for ours, theirs in zip(
        run_as_file(graph, drawn_photos(8)), run_as_file(original, drawn_photos(8)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.fixture(scope="module")
def run(leaf_data, tmp_path_factory):
    return leafmobile.train(leaf_data, out=tmp_path_factory.mktemp("leafnet"), **BRIEF_LEAFNET)


def test_training_ends_by_fitting_the_texture_head_and_the_stored_run_answers_as_scored(leaf_data, run):
    score = leafmobile.evaluate(leaf_data, run.path, split="val")
    assert run.card().scores["val"].accuracy == score.accuracy
    assert score.accuracy > 0.8 > json.loads(run.history_file.read_text())[-1]["val_accuracy"]


def leaves_with(spots, size):
    return np.stack([fit_to_input(draw_leaf(seed, spots), size) for seed in range(9000, 9020)])


def test_the_stored_exemplars_alone_tell_the_classes_apart(run):
    model = load_classifier(run)
    for parameter in (*model.head.parameters(), *model.texture_head.parameters()):
        parameter.data.zero_()

    classes = [
        model.answer(leaves_with(spots, model.preprocessing.height)).classes
        for spots in SPOT_COLOURS.values()
    ]

    assert np.mean(classes == np.arange(3)[:, None]) > 0.8


def test_an_unknown_disease_loses_familiarity_for_want_of_votes_and_a_known_one_does_not(run):
    model = load_classifier(run)
    rust, blue = SPOT_COLOURS["rust"], (60, 60, 220)
    photos = np.concatenate([leaves_with(spots, model.preprocessing.height) for spots in (rust, blue)])

    familiarity = model.answer(photos).familiarity
    model.exemplars.enough_support.fill_(-1e6)

    known, unknown = np.split(model.answer(photos).familiarity - familiarity, 2)
    assert np.median(known) == 0 and np.median(unknown) > 0.1


@pytest.mark.parametrize("stored", [{}, {"texture": True}])
def test_a_run_begun_before_there_was_a_head_resumes_without_it(leaf_data, tmp_path, stored):
    options = {"texture": False, "exemplars": False} | stored
    interrupt(leaf_data, tmp_path, **BRIEF_LEAFNET, options=options)
    [plan] = tmp_path.glob("*/plan.json")
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"options": stored}))

    assert leafmobile.train(leaf_data, out=tmp_path, resume=True).card().options == options

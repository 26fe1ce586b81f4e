import json
from itertools import cycle

import numpy as np
import pytest
import torch

import leafmobile
from harness.leaves import SPOT_COLOURS, draw_leaf
from leafmobile.artifacts.migrations import RetiredParts
from leafmobile.compiler.ir.execute import run_as_file, to_images
from leafmobile.compiler.quantize.equalize import equalize, scale_groups
from leafmobile.compiler.quantize.observe import observe
from leafmobile.imaging.pixels import fit_to_input
from leafmobile.models import build_network
from leafmobile.models.legacy import with_retired_parts
from leafmobile.models.network import IMAGE
from leafmobile.models.pruning import prune_expansion
from leafmobile.tasks.stored import load_network
from leafmobile.training.request import make_plan
from leafmobile.util.errors import InputError
from leafmobile.util.tensor_files import read_tensors, write_tensors
from tests import networks
from tests.networks import drawn_photos
from tests.training.runs import BRIEF, interrupt

# At this rate the class layer learns nothing.
BRIEF_LEAFNET = BRIEF | {"arch": "leafnet", "epochs": 1, "learning_rate": 1e-6}


def test_its_minimal_graph_is_convolutions_and_sums_straight_from_the_pixels():
    pixels = drawn_photos(2)
    model = build_network("leafnet", 3, pixels.shape[1], options={"minimal": True})
    graph = model.trace()

    assert [node.op for node in graph.consumers(IMAGE)] == ["conv"]
    assert {node.op for node in graph.nodes if len(node.shape) == 4} == {"conv", "add", "mean"}
    np.testing.assert_allclose(run_as_file(graph, pixels)[0], model.answer(pixels)[0], atol=1e-5)


@pytest.mark.parametrize("minimal", [False, True])
def test_the_texture_is_the_means_after_the_early_depthwise_layers_and_changes_no_feature(minimal):
    backbone, means = build_network("leafnet", 3, 64, options={"minimal": minimal}).backbone.eval(), []
    images = torch.randn(2, 3, 64, 64)
    features, texture = backbone.forward_with_texture(images)
    for block in [block for stage in backbone.trunk.blocks for block in stage][1:9]:
        block.bn2.register_forward_hook(lambda _, __, output: means.append(output.mean((2, 3))))

    assert torch.equal(features, backbone.forward_features(images))
    assert torch.equal(texture, torch.cat(means, 1)) and texture.shape == (2, 1288)


def test_equalisation_reaches_the_layers_that_give_the_texture_and_changes_no_answer():
    original, images = networks.graph("leafnet", "fp32"), to_images(drawn_photos(8))
    graph = original.copy()
    means = [node.name for node in graph.nodes if node.op == "mean"]
    equalize(graph, scale_groups(graph, means), observe(graph, [images], means))

    texture = next(node for node in graph.nodes if node.op == "concat")
    scales = next(node.inputs[1] for node in graph.consumers(texture.name) if node.op == "mul")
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


def leaves_with(colours, size):
    leaves = (draw_leaf(seed, spots) for seed, spots in zip(range(9000, 9150), cycle(colours)))
    return np.stack([fit_to_input(leaf, size) for leaf in leaves])


def test_an_unknown_disease_is_unfamiliar_and_its_probabilities_alone_are_flat(run):
    model, thresholds = load_network(run), run.card().thresholds
    known, unknown = (
        model.answer(leaves_with(colours, model.preprocessing.height))
        for colours in (SPOT_COLOURS.values(), [(60, 60, 220)])
    )

    assert known.familiar(thresholds).mean() > 0.8 and np.median(known.confidence) > 0.85
    assert unknown.familiar(thresholds).mean() < 0.2 and np.median(unknown.confidence) < 0.4


def test_a_run_begun_before_there_was_a_texture_head_resumes_without_it(leaf_data, tmp_path):
    options = {"minimal": True, "texture": False}
    interrupt(leaf_data, tmp_path, **BRIEF_LEAFNET, options=options)
    [plan] = tmp_path.glob("*/plan.json")
    stored = {name: value for name, value in json.loads(plan.read_text()).items() if name != "freeze"}
    plan.write_text(json.dumps(stored | {"options": {}}))

    card = leafmobile.train(leaf_data, out=tmp_path, resume=True).card()

    assert options.items() <= card.options.items() and card.training.freeze == 0


def test_a_run_begun_with_exemplars_resumes_with_todays_heads(leaf_data, tmp_path, tmp_path_factory):
    as_then = BRIEF_LEAFNET | {"options": {"minimal": True}}
    run = leafmobile.train(leaf_data, out=tmp_path_factory.mktemp("unbroken"), **as_then)
    interrupt(leaf_data, tmp_path, **as_then)
    [plan], [checkpoint] = tmp_path.glob("*/plan.json"), tmp_path.glob("*/checkpoint*")
    plan.write_text(
        json.dumps(json.loads(plan.read_text()) | {"options": {"texture": True, "exemplars": True}})
    )
    arrays, description = read_tensors(checkpoint)
    then = with_retired_parts(load_network(run), RetiredParts(outlier_penalty=True, exemplars=True))
    for group in ("model", "best"):
        for name, value in then.state_dict().items():
            if name.startswith(("familiarity", "exemplars")):
                arrays[f"{group}/{name}"] = value.numpy()
    write_tensors(
        checkpoint, {name: each for name, each in arrays.items() if "flattening" not in name}, description
    )

    resumed = leafmobile.train(leaf_data, out=tmp_path, resume=True)

    assert resumed.weights_file.read_bytes() == run.weights_file.read_bytes()


@pytest.mark.parametrize(("depth", "width", "embedding"), [(9, 192, 192), (8, 576, 288), (2, 576, 88)])
def test_a_cut_network_ends_in_a_layer_of_the_whole_one(depth, width, embedding):
    model = build_network("leafnet", 3, 64, options={"depth": depth, "width": width}).eval()

    assert model.activations(torch.rand(2, 3, 64, 64)).embedding.shape == (2, embedding)
    assert sum(map(len, model.backbone.trunk.blocks)) == depth + 1
    assert max(each.out_channels for each in model.modules() if isinstance(each, torch.nn.Conv2d)) <= width


def test_pruning_drops_the_channels_that_do_nothing():
    block = build_network("leafnet", 3, 64, options={"minimal": True}).backbone.trunk.blocks[1][0].eval()
    with torch.no_grad():
        block.bn2.weight[::3] = 0
    images = torch.randn(2, 16, 8, 8)
    before = block(images)

    prune_expansion(block, 48)

    assert block.conv_dw.weight.shape == (48, 1, 3, 3)
    torch.testing.assert_close(block(images), before)


def test_a_run_that_starts_from_a_cut_network_takes_its_shape(leaf_data, tmp_path):
    shape = {"depth": 3, "width": 32}
    earlier = leafmobile.train(leaf_data, out=tmp_path, **BRIEF_LEAFNET, options=shape | {"texture": False})

    assert make_plan({"init": str(earlier.path)}).options == shape | {"texture": True, "minimal": True}


def test_the_whole_trunk_is_not_cut_against_its_users_word():
    with pytest.raises(InputError, match="only the minimal trunk"):
        make_plan({"options": {"minimal": False, "depth": 9}})


@pytest.mark.parametrize(
    ("choices", "size", "freeze"),
    [
        ({}, 256, 11),
        ({"init": "none"}, 256, 0),
        ({"options": {"minimal": True}}, 160, 0),
        ({"options": {"depth": 9}, "size": 96, "freeze": 3}, 96, 3),
    ],
)
def test_only_the_whole_pretrained_trunk_is_partly_frozen_by_default(choices, size, freeze):
    plan = make_plan(choices)

    assert (plan.size, plan.freeze) == (size, freeze)


def test_frozen_convolutions_and_their_batch_norms_keep_their_weights(leaf_data, tmp_path):
    options = BRIEF_LEAFNET | {"learning_rate": 0.01, "freeze": 2, "options": {"depth": 3, "width": 32}}
    torch.manual_seed(0)
    before = build_network("leafnet", 3, options["size"], options=options["options"]).backbone

    after = load_network(leafmobile.train(leaf_data, out=tmp_path, **options)).backbone

    kept = [
        name for name, value in after.named_parameters() if torch.equal(value, before.get_parameter(name))
    ]
    assert {name.rpartition(".")[0].removeprefix("trunk.") for name in kept} == {
        *("conv_stem", "bn1"),
        *("blocks.0.0.conv_dw", "blocks.0.0.bn1"),
    }

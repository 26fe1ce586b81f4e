import json

import pytest
import torchvision
from torch import nn

from leafmobile.models import EVERY_ARCHITECTURE, build_network
from leafmobile.models.classifier import LinearClassifier
from leafmobile.models.cost import count_cost
from tests import networks


def shufflenet_v2():
    *stages, _class_layer = torchvision.models.shufflenet_v2_x1_0().children()
    return LinearClassifier(networks.Tiny(*stages), 1000, 224)


@pytest.mark.parametrize(
    ("published_as", "build"),
    [
        ("mobilenet_v2", lambda: build_network("timm:mobilenetv2_100", 1000, 224)),
        ("mobilenet_v3_small", lambda: build_network("timm:mobilenetv3_small_100", 1000, 224)),
        ("shufflenet_v2_x1_0", shufflenet_v2),
    ],
)
def test_counts_are_those_that_torchvision_publishes(published_as, build):
    published = torchvision.models.get_model_weights(published_as).DEFAULT.meta
    cost = count_cost(build())

    assert cost.parameters == published["num_params"]
    assert cost.macs == pytest.approx(published["_ops"] * 1e9, rel=0.01)


def test_the_class_layer_counts_and_familiarity_does_not():
    cost = count_cost(LinearClassifier(networks.Tiny(nn.Conv2d(3, 4, 3, padding=1)), classes=5, size=8))

    assert cost.parameters == (3 * 9 + 1) * 4 + (4 + 1) * 5
    assert cost.macs == 8 * 8 * 3 * 9 * 4 + 4 * 5
    assert cost.flops == 2 * cost.macs


def test_attention_counts():
    tokens, width = 17, 32
    patches, head = 16 * 3 * 16 * 16 * width, width * 2
    projections, perceptron, attention = 4 * tokens * width**2, 6 * tokens * width**2, 2 * tokens**2 * width

    cost = count_cost(LinearClassifier(networks.transformer(), classes=2, size=networks.SIZE))

    assert cost.macs == patches + projections + attention + perceptron + head


def test_models_lists_every_architecture_and_ms_net_is_the_size_it_should_be(command):
    done = command("models", "--json")
    listed = {row["name"]: row for row in json.loads(done.stdout)}

    assert (done.returncode, list(listed)) == (0, list(EVERY_ARCHITECTURE))
    assert listed["msnet"]["parameters"] == 1_570_238
    assert round(listed["msnet"]["macs"], -5) == 57_300_000


@pytest.mark.parametrize("option", [("--classes", 1), ("--classes", -3), ("--size", 0), ("--size", 100)])
def test_models_refuses_a_shape_that_cannot_be_built(command, option):
    done = command("models", *option)

    assert (done.returncode, done.stdout) == (2, "")
    assert option[0] in done.stderr

import numpy as np

from leafmobile.graph.execute import answer
from leafmobile.graph.ir import INPUT
from leafmobile.graph.trace import trace
from leafmobile.models import build_network
from leafmobile.models.classifier import to_images
from tests.networks import drawn_photos


def test_its_graph_is_convolutions_and_sums_straight_from_the_pixels():
    pixels = drawn_photos(2)
    model = build_network("leafnet", 3, pixels.shape[1])
    graph = trace(model)

    assert [node.op for node in graph.consumers(INPUT)] == ["conv"]
    assert {node.op for node in graph.nodes if len(node.shape) == 4} == {"conv", "add", "mean"}
    np.testing.assert_allclose(answer(graph, to_images(pixels))[0], model.answer(pixels)[0], atol=1e-5)

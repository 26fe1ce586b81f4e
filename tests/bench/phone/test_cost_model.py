import numpy as np
import pytest

from leafmobile.bench.phone import run_on_phone
from leafmobile.bench.untrained import untrained_int8_graph, untrained_network
from leafmobile.compiler.cost import instructions
from leafmobile.compiler.targets import TARGETS
from tests import networks


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_the_cost_model_is_within_a_tenth_of_the_emulated_core(phones, tmp_path, precision):
    network = untrained_network("mobilenetv3-small", len(networks.LABELS), 160)
    graph = untrained_int8_graph(network) if precision == "int8" else network.trace()
    file = networks.write_file(TARGETS["tflite"], tmp_path, graph, precision)

    counted = run_on_phone(file, "a55", np.zeros((1, 160, 160, 3), np.uint8), estimate=False).instructions

    assert instructions(graph) == pytest.approx(counted, rel=0.1)

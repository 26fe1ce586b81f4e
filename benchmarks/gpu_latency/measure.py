"""`bench --device cuda` on untrained networks, each at the size of its own recipe."""

from collections import defaultdict

import leafmobile
from benchmarks.runner.benchmark import Figures

NETWORKS = ["leafnet", "msnet", "rem-shufflenet", "rcnn-rfcn", "mobilenetv3-large", "resnet18"]
KEPT = ["input_size", "latency_ms", "cuda_graph_latency_ms", "photos_per_second", "peak_memory_bytes"]


def measure() -> Figures:
    rows: Figures = defaultdict(dict)
    for result in leafmobile.benchmark(*NETWORKS, devices=["cuda"]).results:
        rows[result.model][result.precision] = {key: getattr(result, key) for key in KEPT}
    return rows


CASES = {"networks": measure}

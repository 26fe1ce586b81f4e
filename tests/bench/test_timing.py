from functools import partial
from itertools import groupby

import numpy as np
import pytest
import torch
from torch import nn

from leafmobile.bench import layers
from leafmobile.bench.footprint import measure_footprint
from leafmobile.bench.timing import WARM_UP, Latency, time_interleaved


def test_latency_is_the_median_the_90th_percentile_and_the_interquartile_range():
    assert Latency.of([*range(100), 5000]) == Latency(median=50, p90=90, spread=50)


def test_candidates_take_turns_and_their_cold_runs_are_left_out():
    calls = []

    def timer(name):
        cold = calls.count(name) < WARM_UP or calls[-1] != name
        calls.append(name)
        return 1000 if cold else {"a": 1, "b": 2}[name]

    latencies = time_interleaved({name: partial(timer, name) for name in "ab"}, runs=21)

    assert latencies == {"a": Latency(1, 1, 0), "b": Latency(2, 2, 0)}
    turns = [(name, len(list(turn))) for name, turn in groupby(calls[2 * WARM_UP :])]
    assert turns == [("a", 11), ("b", 11), ("a", 11), ("b", 11), ("a", 2), ("b", 2)]


def test_time_is_charged_to_the_outermost_block_that_spent_it(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(layers, "perf_counter", lambda: clock[0])

    class Spend(nn.Module):
        def __init__(self, milliseconds, *inner):
            super().__init__()
            self.milliseconds, self.inner = milliseconds, nn.Sequential(*inner)

        def forward(self, x):
            clock[0] += self.milliseconds / 1000
            return self.inner(x)

    twice = Spend(5)
    model = Spend(1, Spend(2, Spend(30)), twice, twice)

    times = layers.time_layers(model, torch.zeros(1))

    assert times == pytest.approx({"inner.0": 32, "inner.1": 10, "between layers": 1})


def test_peak_memory_is_the_models_and_not_this_processs(mobile):
    ballast = np.ones(200_000_000, np.uint8)

    footprint = measure_footprint(mobile("m.tflite"), threads=1)

    # Its first feature map alone has 8 x 32 x 32 floats.
    assert 8 * 32 * 32 * 4 < footprint.peak_memory_bytes < ballast.nbytes / 4


def test_a_runs_peak_memory_leaves_out_the_library_that_builds_it(trained_run):
    weights = trained_run.weights_file.stat().st_size

    # Importing timm takes about 200 MB.
    assert weights < measure_footprint(trained_run.path, threads=1).peak_memory_bytes < 100e6

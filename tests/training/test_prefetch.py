"""A GPU's batches are drawn by worker processes. Here they serve the processor instead."""

import os

import pytest
import torch

import leafmobile
from leafmobile.tasks.classification.objective import ClassificationObjective
from leafmobile.training import prefetch
from tests.training.runs import BRIEF, contents, interrupt


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_workers_and_a_resume_change_no_byte(leaf_data, tmp_path, monkeypatch):
    options = {"size": 32, "augmentation": "field"}
    alone = leafmobile.train(leaf_data, out=tmp_path / "alone", **BRIEF | options)
    draw = ClassificationObjective.draw

    def noting_the_process(*arguments):
        (tmp_path / f"{os.getpid()}.pid").touch()
        return draw(*arguments)

    monkeypatch.setattr(ClassificationObjective, "draw", noting_the_process)
    monkeypatch.setattr(prefetch, "worker_count", lambda device: 2)
    interrupt(leaf_data, tmp_path / "workers", **options)
    resumed = leafmobile.train(leaf_data, out=tmp_path / "workers", resume=True, **BRIEF | options)

    assert contents(resumed)["weights.safetensors"] == contents(alone)["weights.safetensors"]
    assert len({int(path.stem) for path in tmp_path.glob("*.pid")} - {os.getpid()}) == 4


@pytest.mark.parametrize(("cores", "processes", "workers"), [(1, 1, 1), (8, 1, 7), (16, 4, 3), (96, 1, 12)])
def test_the_processes_of_a_machine_share_its_cores(monkeypatch, cores, processes, workers):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(processes))

    assert [prefetch.worker_count(torch.device(each)) for each in ("cuda", "cpu")] == [workers, 0]

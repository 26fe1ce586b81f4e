"""The training loop."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from leafmobile.artifacts.settings import Settings
from leafmobile.compiler.ir.execute import to_batch
from leafmobile.data.examples import balanced_order
from leafmobile.models.network import Network
from leafmobile.tasks.learner import Objective
from leafmobile.training.checkpoint import Epoch, TrainingState
from leafmobile.training.hardware import Hardware, best_hardware
from leafmobile.training.prefetch import Draw, HostBatch, Prefetcher
from leafmobile.training.schedule import batches_per_epoch, rate_factor, side_in
from leafmobile.util import distributed
from leafmobile.util.errors import InputError, LeafmobileError
from leafmobile.util.memory import reuse_freed_memory
from leafmobile.util.progress import note, progress_bar

SGD_MOMENTUM = 0.9
STEPS_BETWEEN_CHECKS = 25
"""Reading a loss makes the host wait for the GPU, so that is done seldom."""


class Trainer:
    def __init__(
        self, model: Network, objective: Objective, settings: Settings, hardware: Hardware | None = None
    ) -> None:
        processes = distributed.world_size()
        if settings.batch_size % processes or settings.batch_size < 2 * processes:
            raise InputError(
                f"{processes} processes cannot share batches of {settings.batch_size} equally, "
                f"with two photos or more each. Use a --batch-size that is a multiple of {2 * processes}."
            )
        reuse_freed_memory()
        self.hardware = hardware or best_hardware()
        self.model, self.objective, self.settings = model, objective, settings
        model.to(self.hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        freeze(model.get_submodule("backbone"), settings.freeze)
        self._network = distributed.data_parallel(_Activations(self.model))
        self._prefetcher = Prefetcher(objective, self.hardware.device)
        self.steps_per_epoch = batches_per_epoch(len(objective.train), settings.batch_size)
        self.state = TrainingState(model, _optimizer(model, settings), self.hardware.loss_scaler())

    def fit(self, checkpoint: Path, until: int | None = None) -> list[Epoch]:
        """Train, from `checkpoint` if it exists. `until` stops it after that many epochs of the schedule.

        The last epoch's weights are kept. On few photos, the lowest validation loss is mostly luck.
        """
        state, epochs = self.state, self.settings.epochs
        if distributed.broadcast(checkpoint.exists):
            state.restore(checkpoint)
            note(f"Resuming after epoch {len(state.history)}.")
        note(f"Training on {len(self.objective.train)} photos, on {self.hardware}.")
        with progress_bar() as progress, torch.backends.cudnn.flags(enabled=True, deterministic=True):
            done = len(state.history) * self.steps_per_epoch
            task = progress.add_task("Training", total=epochs * self.steps_per_epoch, completed=done)
            for number in range(len(state.history), until or epochs):
                started, losses = time.perf_counter(), []
                for loss in self.steps(number):
                    losses.append(loss)
                    progress.advance(task)
                if number + 1 == (until or epochs):
                    self._settle_batch_norms()
                distributed.broadcast_buffers(self.model)  # the processes validate one model together
                epoch = Epoch(
                    fmean(distributed.all_gather(self._finite(torch.stack(losses).mean()))),
                    *self._validate(),
                    time.perf_counter() - started,
                )
                state.history.append(epoch)
                if distributed.is_main_process():
                    state.save(checkpoint)
                note(
                    f"Epoch {number + 1}/{epochs}: loss {epoch.train_loss:.3f}, validation loss "
                    f"{epoch.val_loss:.3f} and {self.objective.measure} {epoch.val_accuracy:.1%} "
                    f"({epoch.seconds:.0f} s)"
                )
        return state.history

    def steps(self, epoch: int) -> Iterator[Tensor]:
        """Train for one epoch, yielding each batch's loss, which the device may still be computing."""
        settings, optimizer, scaler = self.settings, self.state.optimizer, self.state.scaler
        # Seeded by the epoch, so that a resumed run draws what an unbroken one would.
        random = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(int(random.integers(2**63)) + distributed.rank())
        order = balanced_order(self.objective.strata, self.steps_per_epoch * settings.batch_size, random)
        batches = order.reshape(-1, settings.batch_size)[:, distributed.rank() :: distributed.world_size()]
        draws = [
            Draw(each, (settings.seed, epoch, distributed.rank(), 1 + i)) for i, each in enumerate(batches)
        ]
        side = side_in(epoch, settings.epochs, self.model.preprocessing.height, settings.first_size)
        self._network.train()
        for step, batch in enumerate(self._prefetcher.batches(draws), epoch * self.steps_per_epoch):
            for group in optimizer.param_groups:
                group["lr"] = self._rate(step) * group["pace"]
            loss = self._loss(batch, side)
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            if step % STEPS_BETWEEN_CHECKS == 0:
                self._finite(loss)
            yield loss.detach()

    def _loss(self, batch: HostBatch, side: int) -> Tensor:
        inputs, targets = batch.to(self.hardware.device, self.model.signature)
        if side < inputs[0].shape[2]:
            inputs[0] = nn.functional.interpolate(inputs[0], side, mode="bilinear", antialias=True)
        with self.hardware.forward_pass():
            return self.objective.loss(self._network(inputs), inputs, targets)

    def _on_device(self, inputs: Sequence[np.ndarray]) -> tuple[Tensor, ...]:
        return to_batch(self.model.signature, inputs, self.hardware.device)

    def _rate(self, step: int) -> float:
        settings = self.settings
        factor = rate_factor(step, settings.epochs * self.steps_per_epoch, settings.warm_up)
        return settings.final_learning_rate + (settings.learning_rate - settings.final_learning_rate) * factor

    def _settle_batch_norms(self) -> None:
        """Measure their statistics anew: running averages trail behind the weights."""
        if distributed.is_main_process():
            # `update_bn` passes on the first item of each batch alone.
            batches = ([self._on_device(each)] for each in self.objective.batch_norm_inputs())
            update_bn(batches, _Activations(self.model))

    @torch.no_grad()
    def _validate(self) -> tuple[float, float]:
        self.model.eval()
        loss, accuracy = self.objective.validate()
        return self._finite(loss), accuracy

    def _finite(self, loss: Tensor) -> float:
        if not loss.isfinite():
            raise LeafmobileError(
                f"The loss became {loss.item()} in epoch {len(self.state.history) + 1}. Train again with a "
                f"lower --learning-rate, such as {self.settings.learning_rate / 10:g}."
            )
        return loss.item()


class _Activations(nn.Module):
    """DistributedDataParallel only sees `forward`, and a network's own gives probabilities."""

    def __init__(self, model: Network) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Sequence[Tensor]) -> Any:
        return self.model.activations(*inputs)


def freeze(backbone: nn.Module, convolutions: int) -> None:
    """With their batch norms' weights. The norms still measure the new photos' statistics."""
    for module in backbone.modules() if convolutions else ():
        if (convolutions := convolutions - isinstance(module, nn.Conv2d)) < 0:
            return
        for parameter in module.parameters(recurse=False):
            parameter.requires_grad_(False)


def _optimizer(model: Network, settings: Settings) -> torch.optim.Optimizer:
    trained = [(name, parameter) for name, parameter in model.named_parameters() if parameter.requires_grad]
    new = [parameter for name, parameter in trained if not name.startswith("backbone.")]
    parts = [(list(model.get_submodule("backbone").parameters()), 1), (new, settings.head_pace)]
    groups = [
        {
            "params": [parameter for parameter in part if (parameter.ndim > 1) == decays],
            "weight_decay": settings.weight_decay if decays else 0,
            "pace": pace,
        }
        for part, pace in parts
        for decays in (True, False)
    ]
    if settings.optimizer == "sgd":
        return torch.optim.SGD(groups, momentum=SGD_MOMENTUM)
    return torch.optim.AdamW(groups, fused=True)

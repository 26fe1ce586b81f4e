"""A network's weights on disk."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from leafmobile.artifacts.migrations import RetiredParts, migrate_weights
from leafmobile.models.legacy import with_retired_parts
from leafmobile.models.network import Network
from leafmobile.util.errors import InputError
from leafmobile.util.tensor_files import read_tensors, write_tensors


def save_weights(model: nn.Module, path: Path) -> None:
    write_tensors(path, {name: value.numpy(force=True) for name, value in model.state_dict().items()})


def load_weights(model: Network, path: Path) -> Network:
    """The model with these weights, and with the parts that it had when they were stored."""
    try:
        stored, _ = read_tensors(path)
        model = with_retired_parts(model, RetiredParts.among(stored))
        model.load_state_dict(as_state_dict(stored, model))
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"{path} does not fit the card beside it. Restore both from one copy.") from error
    return model


def as_state_dict(stored: Mapping[str, np.ndarray], model: nn.Module) -> dict[str, Tensor]:
    """From the arrays that this release or an earlier one stored of the model."""
    shapes = {name: value.shape for name, value in model.state_dict().items()}
    return {name: torch.tensor(array) for name, array in migrate_weights(stored, shapes).items()}


def load_backbone(model: nn.Module, path: Path) -> None:
    """Start from a run's weights or from timm's, under a new head."""
    weights = {name: torch.tensor(array) for name, array in read_tensors(path)[0].items()}
    # The whole backbone if the file has it, or else the pretrained network inside it.
    for module in (module for module in model.modules() if hasattr(module, "pretrained_cfg")):
        wanted = module.state_dict()
        first = next(iter(wanted))
        # In the file, that network may be on its own or inside another.
        for prefix in [name.removesuffix(first) for name in weights if name.endswith(first)]:
            found = {name: weights.get(prefix + name) for name in wanted}
            if all(value is not None and value.shape == wanted[name].shape for name, value in found.items()):
                module.load_state_dict(found)
                return
    raise InputError(
        f"{path} holds weights of another architecture. Choose the --arch that they were made for."
    )

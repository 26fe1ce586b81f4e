"""The training losses."""

import torch
from torch import Tensor, nn

from leafmobile.artifacts.settings import Method

BIAS_ALPHA = BIAS_BETA = 0.3


def variance_weights(features: Tensor) -> Tensor:
    """Bias loss (Abrahamyan et al. 2021): photos whose features vary more weigh more."""
    variance = features.detach().float().flatten(1).var(1)
    spread = variance.max() - variance.min()
    weights = torch.exp(BIAS_ALPHA * (variance - variance.min()) / spread) - BIAS_BETA
    # The published form divides by zero for one photo or equal variances; all weigh 1 there (ours).
    return torch.where(spread > 0, weights, 1)


def classification_loss(logits: Tensor, targets: Tensor, features: Tensor, method: Method) -> Tensor:
    losses = nn.functional.cross_entropy(
        logits, targets, reduction="none", label_smoothing=method.label_smoothing
    )
    return (losses * variance_weights(features) if method.bias_loss else losses).mean()

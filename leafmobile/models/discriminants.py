"""Fisher's linear discriminants, which need only means and a covariance, and so no training."""

import torch
from torch import Tensor


def spreads(values: Tensor) -> Tensor:
    """Each column's standard deviation, with a floor, so that one that hardly moves is not all rounding."""
    variances = (values - values.mean(0)).square().mean(0)
    return (variances + 0.01 * variances.mean() + 1e-12).sqrt()


def class_means(values: Tensor, targets: Tensor, classes: int) -> tuple[Tensor, Tensor]:
    """The means, which are zero for a class with no photo, and which classes have one."""
    counts = torch.bincount(targets, minlength=classes)
    sums = values.new_zeros(classes, values.shape[1]).index_add_(0, targets, values)
    return sums / counts.clamp(min=1)[:, None], counts > 0


def discriminants(gaps: Tensor, deviations: Tensor, shrinkage: float) -> Tensor:
    """For each of `gaps`, the direction in which it stands out most from the `deviations`.

    `shrinkage` adds that share of the mean variance in every direction, since photos are too few to show all.
    """
    covariance = deviations.T @ deviations / len(deviations)
    covariance.diagonal().add_(shrinkage * covariance.diagonal().mean() + 1e-3)
    return torch.linalg.solve(covariance, gaps.T).T

"""Position-sensitive pooling and voting (Dai et al. 2016), as products of matrices.

It computes the mean over the cells of `torchvision.ops.ps_roi_align`, which no format can hold.
"""

import torch
from torch import Tensor, nn

CELLS = 3
"""Along each side of a box."""
SAMPLES = 4
"""Along each side of a cell."""


class Voting(nn.Module):
    def forward(self, maps: Tensor, boxes: Tensor) -> Tensor:
        """Maps `[N, C * CELLS**2, H, W]` and boxes `[N, R, 4]` give votes `[N, R, C]`."""
        photos, count, _ = boxes.shape
        height, width = maps.shape[2:]
        across = _weights(boxes[..., 0:1], boxes[..., 2:3], width).reshape(photos, count, CELLS * width)
        down = _weights(boxes[..., 1:2], boxes[..., 3:4], height).reshape(photos, count, CELLS * height, 1)
        # Cell (i, j) reads only its own map, so j pairs off with x in one product, and i with y in the next.
        by_column = maps.reshape(-1, CELLS, height, width).transpose(1, 2).reshape(photos, -1, CELLS * width)
        rows = (across @ by_column.transpose(1, 2)).reshape(photos, count, -1, CELLS * height)
        return (rows @ down).reshape(photos, count, -1) / CELLS**2


def _weights(start: Tensor, end: Tensor, length: int) -> Tensor:
    """`[N, R * CELLS, length]`: what each row or column of a map gives to each cell."""
    shares = (torch.arange(CELLS * SAMPLES, dtype=start.dtype, device=start.device) + 0.5) / (CELLS * SAMPLES)
    samples = (start * (1 - shares) + end * shares) * length - 0.5
    samples = samples.relu() - (samples - (length - 1)).relu()  # kept inside the map
    positions = torch.arange(length, dtype=start.dtype, device=start.device)
    distances = samples.reshape(len(start), -1, SAMPLES, 1) - positions
    return (1 + distances - 2 * distances.relu()).relu().mean(2)  # relu(1 - |distance|)

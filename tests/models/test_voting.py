import pytest
import torch
from torchvision.ops import ps_roi_align

from leafmobile.models.regions.voting import CELLS, SAMPLES, Voting


@pytest.mark.parametrize(("height", "width"), [(16, 16), (5, 9), (1, 1)])
def test_votes_and_their_gradients_are_torchvisions(height, width):
    random = torch.Generator().manual_seed(0)
    maps = torch.randn(2, 4 * CELLS**2, height, width, generator=random, requires_grad=True)
    boxes = torch.rand(2, 12, 2, 2, generator=random).sort(2).values.flatten(2)
    boxes[0, :3] = torch.tensor([[0, 0, 1, 1], [0, 0, 0.01, 0.01], [0.99, 0.2, 1, 0.21]])

    ours = Voting()(maps, boxes)
    cells = ps_roi_align(maps, list(boxes * torch.tensor([width, height] * 2)), CELLS, sampling_ratio=SAMPLES)
    theirs = cells.mean((2, 3)).reshape(2, 12, 4)

    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=0)
    gradients = [torch.autograd.grad(votes.square().sum(), maps)[0] for votes in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=0)

"""The light segmenter, taking depth as well as colour.

Its input has five channels: normalised red, green and blue, all 0 without an image; the height above the table in
metres, 0 at a hole; and 1 where depth was measured.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from percept_training.affordance.frames import CLASSES
from percept_training.layers import enlarged
from percept_training.segment.networks import Light

CHANNELS = 5


class Relief(nn.Module):
    """Heights as five pictures within -1..1: coarse, fine, above their surroundings, and the two slopes."""

    differences: Tensor

    def __init__(self) -> None:
        super().__init__()
        along = torch.tensor([[0.0, 0, 0], [-1, 0, 1], [0, 0, 0]])
        self.register_buffer("differences", torch.stack([along, along.T])[:, None])

    def forward(self, heights: Tensor, measured: Tensor) -> Tensor:
        small = functional.avg_pool2d(torch.cat([heights, measured], dim=1), 8)
        small = functional.avg_pool2d(small, 5, stride=1, padding=2)
        around = enlarged(small[:, :1] / (small[:, 1:] + 1e-3), 8)
        filled = heights + (1 - measured) * around
        slopes = functional.conv2d(filled, self.differences, padding=1)
        return torch.tanh(torch.cat([filled * 10, filled * 70, (filled - around) * 150, slopes * 250], dim=1))


class AffordanceNetwork(Light):
    """The pretrained first layer sees the colour plus a learnt picture of the relief. A small one beside it sees all."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__(len(CLASSES), pretrained)
        self.relief = Relief()
        self.as_colour = nn.Conv2d(6, 3, 1, bias=False)
        self.beside = nn.Conv2d(6, 64, 3, stride=2, padding=1, bias=False)
        with torch.no_grad():
            start = [[0.5, 0.3, 0.4, 0.5, 0, 0], [0.5, 0.3, 0.4, 0, 0.5, 0], [0.5, 0.6, 0.4, -0.3, -0.3, 0]]
            self.as_colour.weight.copy_(torch.tensor(start)[..., None, None])

    def forward(self, image: Tensor) -> Tensor:
        measured = image[:, 4:]
        # Millimetres on top of decimetres need more than bfloat16's eight bits.
        with torch.autocast(image.device.type, enabled=False):
            relief = torch.cat([self.relief(image[:, 3:4], measured), 1 - measured], dim=1)
        layer = self.encoder.get_submodule
        stem = layer("conv1")(image[:, :3] + self.as_colour(relief)) + self.beside(relief)
        stride_4 = layer("layer1")(layer("maxpool")(layer("act1")(layer("bn1")(stem))))
        stride_8 = layer("layer2")(stride_4)
        return self.decode(stride_4, stride_8, layer("layer3")(stride_8))

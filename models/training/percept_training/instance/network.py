"""The instance segmenter: a small U-Net over colour and depth, with a decoder up to half size."""

import torch
from torch import Tensor, nn

from percept_training.instance.inputs import DEPTH_CHANNELS
from percept_training.layers import convolution, enlarged
from percept_training.unet import UNet

CHANNELS = 3 + DEPTH_CHANNELS
SIZE_MULTIPLE = 32
EMBEDDING = 8
OFFSET_GAIN = 3.0
STAGES = ((32, 1), (64, 2), (128, 2), (128, 2))


class InstanceNetwork(nn.Module):
    """Returns logits at half size, and offsets at a quarter size.

    The logits are for: an object; a contact, where two objects meet in the picture; any outline of an object.
    Offsets, with the pixel's own place added to the first two, are an embedding that is alike within an object.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(CHANNELS, 32, stride=2)
        self.body = UNet(32, STAGES)
        self.from_2 = nn.Conv2d(32, 16, 1, bias=False)
        self.to_2 = nn.Conv2d(STAGES[0][0], 16, 1, bias=False)
        self.at_2 = convolution(16, 16)
        self.logits = nn.Conv2d(16, 3, 1)
        self.coarse_offsets = nn.Conv2d(STAGES[2][0], EMBEDDING, 1)
        self.offsets = nn.Conv2d(STAGES[0][0], EMBEDDING, 1)
        with torch.no_grad():
            self.logits.get_parameter("bias").copy_(torch.tensor([-1.0, -3.0, -2.5]))
            for head in (self.offsets, self.coarse_offsets):
                head.weight *= 0.2

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        detail = self.stem(image)
        fine, _, coarse, _ = self.body(detail)
        logits = self.logits(self.at_2(self.from_2(detail) + enlarged(self.to_2(fine))))
        return logits, OFFSET_GAIN * (self.offsets(fine) + enlarged(self.coarse_offsets(coarse), 4))

"""ResNet-18's first three stages, less one block, with depth added after the stem, and a decoder up to half size."""

import torch
from torch import Tensor, nn

from percept_training.instance.inputs import DEPTH_CHANNELS
from percept_training.layers import convolution, enlarged, resnet_stages

CHANNELS = 3 + DEPTH_CHANNELS
SIZE_MULTIPLE = 16
EMBEDDING = 8
OFFSET_GAIN = 3.0


class InstanceNetwork(nn.Module):
    """Returns logits at half size, and offsets at a quarter size.

    The logits are for: an object; a contact, where two objects meet in the picture; any outline of an object.
    Offsets, with the pixel's own place added to the first two, are an embedding that is alike within an object.
    """

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        trunk = dict(resnet_stages((3,), pretrained).named_children())
        # The stem stays as ImageNet left it, which saves its costly gradients.
        self.stem = nn.Sequential(trunk["conv1"], trunk["bn1"], trunk["act1"], trunk["maxpool"]).requires_grad_(False)
        self.encoder = nn.ModuleList([trunk["layer1"].get_submodule("0"), trunk["layer2"], trunk["layer3"]])
        self.detail = convolution(CHANNELS, 16, kernel=4, stride=2)
        self.detail.get_submodule("0").padding = (1, 1)  # type: ignore[assignment]
        self.shape = nn.Sequential(convolution(16, 48, stride=2), nn.Conv2d(48, 64, 1, bias=False))
        self.from_16 = convolution(256, 128, kernel=1)
        self.context = nn.ModuleList(convolution(128, 128, dilation=dilation) for dilation in (2, 4, 1))
        self.from_8 = convolution(128, 128, kernel=1)
        self.at_8 = convolution(128, 64)
        self.from_4 = nn.Conv2d(64, 64, 1, bias=False)
        self.at_4 = convolution(64, 48)
        self.to_2 = nn.Conv2d(48, 16, 1, bias=False)
        self.at_2 = convolution(16, 16)
        self.logits = nn.Conv2d(16, 3, 1)
        self.coarse_offsets = nn.Conv2d(128, EMBEDDING, 1)
        self.offsets = nn.Conv2d(48, EMBEDDING, 1)
        with torch.no_grad():
            self.logits.get_parameter("bias").copy_(torch.tensor([-1.0, -3.0, -2.5]))
            for head in (self.offsets, self.coarse_offsets):
                head.weight *= 0.2

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        self.stem.eval()
        detail = self.detail(image)
        stride_4 = self.encoder[0](self.stem(image[:, :3]) + self.shape(detail))
        stride_8 = self.encoder[1](stride_4)
        coarse = self.from_16(self.encoder[2](stride_8))
        for layer in self.context:
            coarse = coarse + layer(coarse)
        middle = self.at_8(self.from_8(stride_8) + enlarged(coarse))
        fine = self.at_4(self.from_4(stride_4) + enlarged(middle))
        logits = self.logits(self.at_2(detail + enlarged(self.to_2(fine))))
        return logits, OFFSET_GAIN * (self.offsets(fine) + enlarged(self.coarse_offsets(coarse), 4))

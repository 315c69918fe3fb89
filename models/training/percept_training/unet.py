"""A small residual U-Net of plain convolutions and ReLU, which runs well in int8."""

from itertools import pairwise

from torch import Tensor, nn

from percept_training.layers import convolution, enlarged


class Residual(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.first = convolution(width, width, dilation=dilation)
        self.second = nn.Sequential(nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width))
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.3)

    def forward(self, features: Tensor) -> Tensor:
        summed: Tensor = features + self.second(self.first(features))
        return summed.relu()


class UNet(nn.Module):
    """Each stage is a width and a number of blocks, and halves the size. Returns the decoded stages, finest first."""

    def __init__(self, inputs: int, stages: tuple[tuple[int, int], ...], last_dilation: int = 1) -> None:
        super().__init__()
        widths = [width for width, _ in stages]
        dilations = [1] * (len(stages) - 1) + [last_dilation]
        self.down = nn.ModuleList(
            nn.Sequential(convolution(before, width, stride=2), *(Residual(width, dilation) for _ in range(blocks)))
            for before, (width, blocks), dilation in zip([inputs, *widths], stages, dilations, strict=False)
        )
        self.narrow = nn.ModuleList(convolution(coarse, fine, kernel=1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(convolution(width, width) for width in widths[:-1])

    def forward(self, features: Tensor) -> list[Tensor]:
        stages = []
        for stage in self.down:
            stages.append(features := stage(features))
        for index in reversed(range(len(self.up))):
            stages[index] = self.up[index](stages[index] + enlarged(self.narrow[index](stages[index + 1])))
        return stages

"""The light segmenter, taking depth as well as colour."""

from torch import Tensor

from percept_training.affordance.frames import CLASSES
from percept_training.height_map import DepthStem
from percept_training.segment.networks import Light


class AffordanceNetwork(Light):
    def __init__(self, pretrained: bool) -> None:
        super().__init__(len(CLASSES), pretrained)
        self.stem = DepthStem()

    def forward(self, image: Tensor) -> Tensor:
        return self.decode(*self.stem(self.encoder, image))

"""Long tools, rotated to lie along the rows, in colour alone. The daemon's second crop of a flat tool is like this."""

from dataclasses import dataclass

import cv2
import numpy as np

from percept_training.affordance.frames import CLASSES, PIXEL_METRES, Frame
from percept_training.arrays import Array, Random
from percept_training.height_map import network_input
from percept_training.segment.augment import relight
from percept_training.segment.pictures import VOID

LENGTHS = (0.09, 0.3)  # metres
MIN_ELONGATION = 2
GRASP, CUT = CLASSES.index("grasp"), CLASSES.index("cut")


@dataclass(frozen=True)
class LongTool:
    image: Array
    labels: Array
    centre: Array  # u, v
    angle: float


def long_tools(frames: list[Frame]) -> list[LongTool]:
    """Those with a blade are listed three times."""
    found = []
    for frame in frames:
        count, regions = cv2.connectedComponents(cv2.dilate((frame.labels > 0).astype(np.uint8), np.ones((3, 3))))
        for region in range(1, count):
            pixels = cv2.findNonZero((regions == region).astype(np.uint8)).reshape(-1, 2)
            present = frame.labels[pixels[:, 1], pixels[:, 0]]
            axes = np.linalg.eigh(np.cov(pixels.T))[1]
            low, high = (end(pixels @ axes, axis=0) for end in (np.min, np.max))
            width, length = PIXEL_METRES * (high - low)
            is_long = LENGTHS[0] < length < LENGTHS[1] and length > MIN_ELONGATION * width
            if frame.image is not None and is_long and GRASP in present:
                tool = LongTool(frame.image, frame.labels, axes @ (low + high) / 2, np.arctan2(axes[1, 1], axes[0, 1]))
                found += [tool] * (3 if CUT in present else 1)
    return found


def _strip(rng: Random, tool: LongTool, side: int) -> tuple[Array, Array]:
    size, angle = (side, side // 2), tool.angle + rng.normal(0, 0.05)
    stretch = np.exp(rng.uniform(-0.38, -0.05) + rng.uniform(-1, 1, 2) * [0.08, 0.2]) * rng.choice([-1, 1], 2)
    linear = stretch[:, None] * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    affine = np.column_stack([linear, rng.uniform([0.42, 0.35], [0.58, 0.65]) * size - linear @ tool.centre])
    image = cv2.warpAffine(tool.image, affine, (side, side), borderMode=cv2.BORDER_REPLICATE)[..., rng.permutation(3)]
    brightness = np.exp(rng.uniform(0, 1) * np.log(rng.uniform(140, 220) / (image[: side // 2].mean() + 10)))
    relit = relight(rng, image.astype(np.float32) * np.float32(brightness / 255))
    return relit[: side // 2], cv2.warpAffine(tool.labels, affine, size, flags=cv2.INTER_NEAREST, borderValue=(VOID,))


def sample(rng: Random, tools: list[LongTool], side: int) -> tuple[Array, Array]:
    """Two tools, one above the other. The depth shows a perfect plane."""
    strips = [_strip(rng, tools[index], side) for index in rng.integers(len(tools), size=2)]
    image, labels = (np.concatenate(part) for part in zip(*strips, strict=True))
    return network_input(labels.shape, image, np.array([0, 1])), labels

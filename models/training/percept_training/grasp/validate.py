"""Scores a network's first grasp while it trains. `percept eval grasp` gives the served figure."""

import cv2
import numpy as np
import torch

from percept_training.arrays import Array
from percept_training.grasp.cornell import Frame
from percept_training.grasp.networks import SIZE_MULTIPLE, GraspNetwork, Served
from percept_training.grasp.objective import BIN_ANGLES
from percept_training.grasp.rectangles import best_jaccard, make_rectangle
from percept_training.height_map import network_input

INPUT_PIXELS = 320 * 240


def first_grasp(network: GraspNetwork, image: Array) -> Array:
    """From colour alone, which every frame has."""
    scale = np.sqrt(INPUT_PIXELS / (image.shape[0] * image.shape[1]))
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    padding = ((0, -small.shape[0] % SIZE_MULTIPLE), (0, -small.shape[1] % SIZE_MULTIPLE), (0, 0))
    channels = np.pad(network_input(small.shape[:2], small / 255, None)[..., : network.channels], padding, mode="edge")
    picture = torch.from_numpy(channels).to(next(network.parameters()).device).permute(2, 0, 1)
    with torch.no_grad():
        quality, angle, width, jaw = (m[0].cpu().numpy() for m in Served(network)(picture[None]))
    row, column = np.unravel_index(quality[0].argmax(), quality[0].shape)
    best = angle[:, row, column].argmax()
    centre = (np.array([column, row]) + 0.5) * network.stride / scale - 0.5
    sizes = np.exp([width[best, row, column], jaw[0, row, column]]) / scale
    return make_rectangle(centre, BIN_ANGLES[best], *sizes)


def accuracy(network: GraspNetwork, frames: list[Frame]) -> tuple[float, float]:
    """The share of frames that are correct at Jaccard 0.25 and at 0.45."""
    network.eval()
    overlaps = np.array([best_jaccard(first_grasp(network, frame.image), frame.rectangles) for frame in frames])
    network.train()
    return float((overlaps > 0.25).mean()), float((overlaps > 0.45).mean())

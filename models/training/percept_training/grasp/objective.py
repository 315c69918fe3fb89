"""What the maps should be for a set of rectangles, and the loss against that.

Quality is taught to be high only where the network's own rectangle matches a label. It therefore ranks
cells by how far their answer can be trusted: a handle comes before a round end whose angle is a guess.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from percept_training.arrays import Array
from percept_training.grasp.augment import Sample
from percept_training.grasp.networks import ANGLE_BINS, Maps

BIN_ANGLES = np.arange(ANGLE_BINS) * np.pi / ANGLE_BINS
ANGLE_SIGMA = math.radians(8)
ANGLE_TOLERANCE = math.radians(28)
FULL_MARKS_JACCARD = 0.6
MIN_CLOSENESS = 0.08  # Cells farther from every label learn only that they are no centre.


@dataclass(frozen=True)
class Targets:
    """A row for each pair of a labelled rectangle and a cell near its centre."""

    cell: Tensor  # index into the batch's flattened cells
    closeness: Tensor
    label_quality: Tensor
    weight: Tensor
    angle: Tensor
    sizes: Tensor  # (rows, 2): width and jaw
    offset: Tensor  # (rows, 2): from the rectangle's centre to the cell, along the same two axes


def _rows_for(sample: Sample, side: int, stride: int) -> Array:
    """Columns: cell, closeness, angle, two sizes, two offsets, quality. Closeness falls faster towards the jaws."""
    corners = sample.rectangles
    along, across = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]
    angle, width, jaw = np.arctan2(along[:, 1], along[:, 0]), np.hypot(*along.T), np.hypot(*across.T)
    cells = (np.arange(side // stride, dtype=np.float32) + 0.5) * stride - 0.5
    centre, cos, sin = corners.mean(axis=1)[..., None, None], np.cos(angle)[:, None, None], np.sin(angle)[:, None, None]
    u, v = cells[None, :] - centre[:, 0], cells[:, None] - centre[:, 1]
    closing, sideways = ((u * a + v * b).reshape(len(angle), len(cells) ** 2) for a, b in ((cos, sin), (-sin, cos)))
    spread = (closing / np.maximum(width / 6, 2.6)[:, None]) ** 2 + (
        sideways / np.maximum(jaw / 2.2, 2.6)[:, None]
    ) ** 2
    near = label, cell = np.nonzero(spread < -2 * np.log(MIN_CLOSENESS))
    shape = np.column_stack([angle, np.maximum(width, 1), np.maximum(jaw, 1)])[label]
    return np.column_stack(
        [cell, np.exp(-spread[near] / 2), shape, closing[near], sideways[near], sample.qualities[label]]
    )


def make_targets(batch: list[Sample], side: int, stride: int, device: torch.device) -> Targets:
    pictures = []
    for index, sample in enumerate(batch):
        rows = _rows_for(sample, side, stride)
        rows[:, 0] += index * (side // stride) ** 2
        # Every picture counts alike, however large or densely labelled its object.
        weights = rows[:, 1] * rows[:, 7]
        pictures.append(np.column_stack([rows, weights / (weights.sum() + 4)]))
    table = torch.from_numpy(np.concatenate(pictures)).to(device)
    cell, table = table[:, 0].long(), table.float()
    return Targets(cell, table[:, 1], table[:, 7], table[:, 8], table[:, 2], table[:, 3:5], table[:, 5:7])


def _bin_errors(angles: Tensor) -> Tensor:
    """(rows, ANGLE_BINS): how far each bin is from each angle."""
    return ((angles.new_tensor(BIN_ANGLES) - angles[:, None] + math.pi / 2) % math.pi - math.pi / 2).abs()


@torch.no_grad()
def _match_score(angle: Tensor, width: Tensor, jaw: Tensor, targets: Targets) -> Tensor:
    """From 0 to 1: how well the rectangle that each cell now gives matches its label."""
    best = angle.argmax(dim=1, keepdim=True)
    angle_errors = _bin_errors(targets.angle).gather(1, best)[:, 0]
    sizes = torch.cat([width.gather(1, best), jaw], dim=1).exp()
    # The overlap is taken as if the two were parallel, since the angle is scored on its own.
    spans = ((sizes + targets.sizes) / 2 - targets.offset.abs()).clamp(min=0).minimum(sizes.minimum(targets.sizes))
    shared = spans.prod(dim=1)
    jaccard = shared / (sizes.prod(dim=1) + targets.sizes.prod(dim=1) - shared)
    return torch.exp2(-((angle_errors / ANGLE_TOLERANCE) ** 4)) * (jaccard / FULL_MARKS_JACCARD).clamp(max=1)


def loss(maps: Maps, targets: Targets) -> Tensor:
    quality = maps[0].float().flatten()
    angle, width, jaw = (m.permute(0, 2, 3, 1).flatten(0, 2).index_select(0, targets.cell).float() for m in maps[1:])
    row_quality = _match_score(angle, width, jaw, targets) * targets.closeness.sqrt() * targets.label_quality
    wanted = torch.zeros_like(quality).scatter_reduce(0, targets.cell, row_quality, "amax")

    spread = torch.softmax(-0.5 * (_bin_errors(targets.angle) / ANGLE_SIGMA) ** 2, dim=1)
    angle_error = functional.cross_entropy(angle, spread, reduction="none")
    width_error = ((width - targets.sizes[:, :1].log()).abs() * spread).sum(dim=1)
    jaw_error = (jaw[:, 0] - targets.sizes[:, 1].log()).abs()
    shape = ((angle_error + 2 * width_error + jaw_error) * targets.weight).sum() / (targets.weight.sum() + 1e-6)
    # Grasp centres fill about a fiftieth of a picture.
    return 50 * functional.binary_cross_entropy_with_logits(quality, wanted) + shape

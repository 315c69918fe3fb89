"""The loss that a segmenter learns from, and the mean IoU by which it is scored."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from percept_training.arrays import Random
from percept_training.layers import normalise
from percept_training.segment.networks import Segmenter
from percept_training.segment.pictures import VOID, Labelled

CELL = 3  # one pixel of every CELL x CELL is scored, which saves enlarging the scores of many classes


def loss(rng: Random, scores: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy, plus a Dice term that lets a small class count as much as a large one."""
    count, side = labels.shape[:2]
    steps = torch.arange(side // CELL) * CELL
    corners = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)
    pixels = (corners + torch.from_numpy(rng.integers(CELL, size=(count, *corners.shape)))).to(labels.device)
    truth = labels[torch.arange(count, device=labels.device)[:, None, None], pixels[..., 1], pixels[..., 0]].long()
    sampled = functional.grid_sample(scores.float(), (2 * pixels + 1) / side - 1, "bilinear", "border", False)
    known = truth != VOID
    logs, truth = sampled.permute(0, 2, 3, 1)[known].log_softmax(dim=1), truth[known]
    right = logs.gather(1, truth[:, None])[:, 0]
    areas = torch.bincount(truth, minlength=logs.shape[1])
    shared = logs.new_zeros(logs.shape[1]).index_add(0, truth, right.exp())
    dice = 2 * shared / (logs.exp().sum(dim=0) + areas + 1)
    return -right.sum() / max(len(truth), 1) + (1 - dice[areas > 0]).sum() / (areas > 0).sum().clamp(min=1)


@torch.no_grad()
def mean_iou(network: Segmenter, pictures: list[Labelled], classes: int) -> float:
    """Over the classes that the pictures show, background included."""
    device = next(network.parameters()).device
    confusion = np.zeros(classes * classes, np.int64)
    network.eval()
    for picture in pictures:
        height, width = picture.labels.shape
        padding = ((0, -height % network.size_multiple), (0, -width % network.size_multiple), (0, 0))
        padded = torch.from_numpy(np.pad(picture.image, padding, "edge")).to(device)
        scores = functional.interpolate(network(normalise(padded[None] / 255)), padded.shape[:2], mode="bilinear")
        found = scores[0, :, :height, :width].argmax(dim=0).cpu().numpy()
        known = picture.labels != VOID
        confusion += np.bincount(picture.labels[known].astype(int) * classes + found[known], minlength=classes**2)
    network.train()
    table = confusion.reshape(classes, classes)
    shown = table.sum(axis=1) > 0
    return float(np.mean(table.diagonal()[shown] / (table.sum(axis=0) + table.sum(axis=1) - table.diagonal())[shown]))

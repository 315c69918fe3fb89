"""Paints thin things across the opening. A scene has only one obstacle, which is too few pixels to learn from."""

import cv2
import numpy as np

from percept_training.arrays import Array, Random
from percept_training.cell.scene import GRIPPER, OBSTACLE, OPENING, WORKPIECE
from percept_training.textures import random_colour

WIDTHS = (0.007, 0.022)  # of the picture's


def _stroke(rng: Random, size: tuple[int, ...], through: Array) -> tuple[Array, Array]:
    """How much of each pixel it covers, and its outline with any holes filled."""
    cover, whole = np.zeros((2, *size), np.uint8)
    width, kind = size[1] * rng.uniform(*WIDTHS), rng.choice(["line", "ends in a ring", "ends in a knob", "rings"])
    angle = rng.integers(4) * np.pi / 2 if rng.random() < 0.4 else rng.uniform(0, 2 * np.pi)
    heading = np.array([np.cos(angle), np.sin(angle)])
    ends = (through + np.outer([0 if "ends" in kind else -size[1], size[1]], heading)).astype(int).tolist()
    if kind == "rings":
        radius = width * rng.uniform(0.6, 1)
        spots = through + np.outer(np.arange(-size[1], size[1], radius * rng.uniform(1.6, 3.2)), heading)
    else:
        radius = width * rng.uniform(1, 2.5)
        spots = through[None] if "ends" in kind else np.empty((0, 2))
        for canvas in (cover, whole):
            cv2.line(canvas, ends[0], ends[1], (255,), max(round(width) - 1, 2), cv2.LINE_AA)
    axes, rim = (round(radius * rng.uniform(1, 1.7)), round(radius)), max(round(radius * rng.uniform(0.3, 0.6)), 1)
    for spot in spots.astype(int).tolist():
        cv2.ellipse(cover, spot, axes, np.degrees(angle), 0, 360, (255,), -1 if "knob" in kind else rim, cv2.LINE_AA)
        cv2.ellipse(whole, spot, axes, np.degrees(angle), 0, 360, (255,), -1)
    return cv2.GaussianBlur(cover, (0, 0), 0.5).astype(np.float32) / 255, np.maximum(whole, cover) > 127


def add_litter(rng: Random, image: Array, labels: Array) -> tuple[Array, Array]:
    """Most of it passes near what is carried, and some has nearly the colour of what is behind it."""
    is_open, carried = labels == OPENING, np.argwhere(np.isin(labels, (WORKPIECE, GRIPPER)))[:, ::-1]
    if not is_open.any() or not len(carried):
        return image, labels
    painted, labels = image.astype(np.float32), labels.copy()
    for _ in range(rng.integers(5)):
        cover, whole = _stroke(rng, labels.shape, rng.choice(carried) + rng.normal(0, 0.07 * labels.shape[1], 2))
        where = (cover > 0) & is_open
        if not where.any():
            continue
        similar = painted[where].mean(axis=0) * rng.choice([rng.uniform(0.5, 0.85), rng.uniform(1.1, 1.9)])
        colour = similar if rng.random() < 0.6 else 220 * random_colour(rng)
        share = cover[where][:, None]
        painted[where] += share * (colour + rng.normal(0, 2, share.shape) - painted[where])
        labels[whole & is_open] = OBSTACLE
    return painted.clip(0, 255).astype(np.uint8), labels

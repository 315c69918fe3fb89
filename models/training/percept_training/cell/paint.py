"""Paints leaves and obstacles into a photograph. They cast no shadow, and look like nothing that the scenes hold."""

import cv2
import numpy as np
import shapely

from percept_training.arrays import Array, Random
from percept_training.cell.scene import BACKGROUND, FRAME, GRIPPER, LEAF, OBSTACLE, OPENING, WORKPIECE
from percept_training.cell.shapes import STYLES, cut_out
from percept_training.textures import pattern, random_colour

KINDS = {"shut leaf": 0.15, "leaf": 0.2, "bar": 0.3, "tangle": 0.1, "cut-out": 0.25}
TEXTURE_SIDE = 128


def _shape(rng: Random, kind: str, size: tuple[int, ...], through: Array) -> Array:
    """255 where it covers a pixel."""
    cover, width = np.full(size, 255 * (kind == "shut leaf"), np.uint8), size[1]
    angle = rng.integers(4) * np.pi / 2 if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    if kind == "tangle":
        headings = np.cumsum(rng.normal(0, 0.25, 80))
        path = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0) * 0.015 * width
        points = ((path - path[40]) @ axes + through).astype(np.int32)
        cv2.polylines(cover, [points], False, (255,), round(width * rng.uniform(0.004, 0.015)), cv2.LINE_AA)
    elif kind != "shut leaf":
        outline = (
            cut_out(rng, *rng.uniform(0.02, 0.2, 2))
            if kind == "cut-out"
            else shapely.box(0, -2, 2 if kind == "leaf" else np.exp(rng.uniform(np.log(0.005), np.log(0.07))), 2)
        )
        rings = [shapely.get_coordinates(ring) * width @ axes + through for ring in shapely.get_rings(outline)]
        cv2.fillPoly(cover, [ring.astype(np.int32) for ring in rings], (255,), cv2.LINE_AA)
    return cover


def _surface(rng: Random, size: tuple[int, ...], behind: Array) -> Array:
    """Flat, shaded or printed, and often of nearly the colour behind it."""
    colours = (behind + rng.normal(0, 5, 3), behind * rng.uniform(0.5, 1.8), 255 * random_colour(rng) * rng.random())
    surface = np.full((TEXTURE_SIDE, TEXTURE_SIDE, 3), colours[rng.choice(3, p=[0.2, 0.3, 0.5])], np.float32)
    for _ in range(rng.choice(4, p=[0.5, 0.2, 0.15, 0.15])):
        ink = np.clip(pattern(rng, TEXTURE_SIDE, rng.choice(STYLES["train"].patterns)), 0, 1)[..., None]
        surface += ink * rng.random() * (255 * random_colour(rng) - surface)
    return cv2.resize(surface, size[::-1])


def paint(rng: Random, image: Array, labels: Array) -> tuple[Array, Array]:
    """One thing, which passes near what is carried."""
    carried = np.argwhere(np.isin(labels, (WORKPIECE, GRIPPER)))[:, ::-1]
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    cover = _shape(rng, kind, labels.shape, rng.choice(carried) + rng.normal(0, 0.06 * labels.shape[1], 2))
    # It is behind the door's frame, in front of that, or in front of the arm and the load too.
    layers = [[OPENING, LEAF], [OPENING, LEAF, FRAME, OBSTACLE], [OPENING, LEAF, FRAME, OBSTACLE, BACKGROUND]]
    cover *= np.isin(labels, layers[0 if "leaf" in kind else rng.choice(3, p=[0.6, 0.3, 0.1])])
    if not cover.any():
        return image, labels
    share = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.3, 0.9)).astype(np.float32) / 255
    surface = _surface(rng, labels.shape, np.median(image[cover > 0][::7], axis=0))
    surface += rng.uniform(0, 2.5) * rng.standard_normal((*labels.shape, rng.choice([1, 3])), dtype=np.float32)
    painted = cv2.blendLinear(surface.clip(0, 255).round().astype(np.uint8), image, share, 1 - share)
    return painted, np.where(cover > 127, np.uint8(LEAF if "leaf" in kind else OBSTACLE), labels)

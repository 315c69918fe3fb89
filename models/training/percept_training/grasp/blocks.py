"""Painted bars, blocks and discs with exact grasps: the plain machined parts that Cornell lacks."""

import cv2
import numpy as np

from percept_training.arrays import Array, Random
from percept_training.grasp.cutouts import Cutout
from percept_training.grasp.rectangles import rectangle_around, transform
from percept_training.textures import random_colour, random_surface

SIDE = 320  # pixels at Cornell's scale


def _grasp(offset: float, angle: float, thickness: float) -> Array:
    return rectangle_around(np.array([offset, 0.0]), angle, thickness)


def _shape(rng: Random) -> tuple[Array, list[Array]]:
    """An outline about the origin, long side along u, and its grasps."""
    thickness = float(np.exp(rng.uniform(np.log(9), np.log(100))))
    kind = rng.choice(["bar", "block", "disc"], p=[0.55, 0.35, 0.1])
    if kind == "disc":
        angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        outline = np.stack([np.cos(angles), np.sin(angles)], axis=1) * (thickness + 10) / 2
        return outline, [_grasp(0, angle, thickness + 10) for angle in angles[:16:2]]
    if kind == "bar":
        length = min(thickness * rng.uniform(1.6, 9), SIDE - 50)
    else:
        thickness += 10
        length = thickness * max(1.0, rng.uniform(0.7, 1.6))
    outline = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [length / 2, thickness / 2]
    # The middle of a bar balances, so its ends get no labels.
    reach = 0.16 * (length - thickness)
    grasps = [_grasp(offset, np.pi / 2, thickness) for offset in np.linspace(-reach, reach, 1 + 2 * int(reach / 8 + 1))]
    if length < 1.15 * thickness:
        grasps = [_grasp(0, np.pi / 2, thickness), _grasp(0, 0, length)]
    return outline, grasps


def random_block(rng: Random) -> Cutout:
    outline, grasps = _shape(rng)
    polygon = outline + SIDE / 2
    paint: Array = np.full((SIDE, SIDE, 3), 255 * random_colour(rng), np.uint8)
    if rng.random() < 0.3:
        paint = cv2.resize((255 * random_surface(rng, SIDE // 2)).astype(np.uint8), (SIDE, SIDE))
    if rng.random() < 0.4:
        # A darker strip along one side, as a side face or a round section shows.
        top = int(polygon[:, 1].max() - np.ptp(polygon[:, 1]) * rng.uniform(0.08, 0.3))
        paint[top:] = (paint[top:] * rng.uniform(0.5, 0.9)).astype(np.uint8)

    def filled(shift: Array, value: float) -> Array:
        sixteenths = (16 * (polygon + shift)).round().astype(np.int32)
        return cv2.fillConvexPoly(np.zeros((SIDE, SIDE), np.uint8), sixteenths, (value,), cv2.LINE_8, 4)

    softness = int(rng.integers(3, 16))
    shadow = cv2.blur(filled(rng.normal(0, 5, 2), max(0.0, rng.uniform(-70, 110))), (softness, softness))
    to_canvas = np.array([[1, 0, SIDE / 2], [0, 1, SIDE / 2]])
    return Cutout(np.dstack([paint, filled(np.zeros(2), 255)]), shadow, transform(np.array(grasps), to_canvas))

"""Grasp rectangles, held as float32 (n, 4, 2) corners in pixels. The jaws close along edge 1-2."""

import cv2
import numpy as np

from percept_training.arrays import Array

NO_RECTANGLES = np.zeros((0, 4, 2), np.float32)


def make_rectangle(centre: Array, angle: float, width: float, jaw: float) -> Array:
    """The angle runs from +u towards +v; width is the opening and jaw the size across it."""
    closing = np.array([np.cos(angle), np.sin(angle)]) * width / 2
    sideways = np.array([-np.sin(angle), np.cos(angle)]) * jaw / 2
    corners = [-closing - sideways, closing - sideways, closing + sideways, sideways - closing]
    rectangle: Array = (centre + np.array(corners)).astype(np.float32)
    return rectangle


def rectangle_around(centre: Array, angle: float, thickness: float) -> Array:
    """For an object this many pixels thick. Opening and jaw follow the proportions of Cornell's labels."""
    width = 1.2 * thickness + 14
    return make_rectangle(centre, angle, width, 0.3 * width + 14)


def describe(rectangle: Array) -> tuple[Array, float, float, float]:
    """The inverse of make_rectangle."""
    closing, sideways = rectangle[1] - rectangle[0], rectangle[2] - rectangle[1]
    angle = float(np.arctan2(closing[1], closing[0]))
    return rectangle.mean(axis=0), angle, float(np.hypot(*closing)), float(np.hypot(*sideways))


def transform(rectangles: Array, affine: Array) -> Array:
    moved: Array = (rectangles @ affine[:, :2].T + affine[:, 2]).astype(np.float32)
    return moved


def angle_between(a: Array | float, b: float) -> Array:
    """In 0..pi/2, since a grasp turned by pi is the same grasp."""
    difference: Array = np.abs((np.asarray(a) - b + np.pi / 2) % np.pi - np.pi / 2)
    return difference


def best_jaccard(found: Array, labels: Array) -> float:
    """The largest overlap with a label that lies within 30 degrees, or 0."""
    _, angle, width, jaw = describe(found)
    best = 0.0
    for label in labels:
        if angle_between(describe(label)[1], angle) <= np.radians(30):
            shared, _ = cv2.intersectConvexConvex(found, label)
            best = max(best, shared / (width * jaw + cv2.contourArea(label) - shared))
    return best

"""The network's depth channels. src/model/instance_input.c makes the same ones: change both together."""

import cv2
import numpy as np

from percept_training.arrays import Array

DEPTH_CHANNELS = 6
RELIEF_SCALES = ((2, 0.004), (10, 0.008))  # a window's radius in pixels, and the share of the range that gives 0.5
PLANE_SCALE = 0.02
PLANE_TOLERANCE = 0.008  # of the range
PLANE_HYPOTHESES = 96
PLANE_STEP = 8  # pixels between the readings that vote


def dominant_plane(inverse_depth: Array) -> Array:
    """The inverse depth, at every pixel, of the plane that most readings lie on. It need not be a table."""
    v, u = np.nonzero(inverse_depth[::PLANE_STEP, ::PLANE_STEP])
    if len(v) < 3:
        return inverse_depth
    terms = np.column_stack([u * PLANE_STEP, v * PLANE_STEP, np.ones(len(u))])
    values = inverse_depth[v * PLANE_STEP, u * PLANE_STEP]
    triples = np.random.default_rng(0).integers(len(v), size=(PLANE_HYPOTHESES, 3))
    planes = np.linalg.solve(terms[triples] + 1e-6 * np.eye(3), values[triples, None])[..., 0]
    plane = planes[(np.abs(planes @ terms.T - values) < PLANE_TOLERANCE * values).sum(axis=1).argmax()]
    for _ in range(2):
        inliers = np.abs(terms @ plane - values) < PLANE_TOLERANCE * values
        plane = np.linalg.lstsq(terms[inliers], values[inliers], rcond=None)[0]
    rows, columns = (np.arange(extent, dtype=np.float32) for extent in inverse_depth.shape)
    return np.asarray(float(plane[0]) * columns + (float(plane[1]) * rows[:, None] + float(plane[2])))


def _squashed(values: Array, scale: float) -> Array:
    return np.asarray(values / (np.abs(values) + scale))


def depth_channels(inverse_depth: Array, focal: float) -> list[Array]:
    """Validity, the normal's two parts across the ray, relief at two scales, and height over the dominant plane.

    A plane's inverse depth is linear in the pixel, so planes have no relief. No channel depends on the unit of depth.
    """
    valid = (inverse_depth > 0).astype(np.float32)
    depth = valid / np.maximum(inverse_depth, 1e-6)

    def total(values: Array, radius: int) -> Array:
        side = 2 * radius + 1
        return cv2.boxFilter(values, -1, (side, side), normalize=False, borderType=cv2.BORDER_CONSTANT)

    du: Array = np.zeros_like(valid)
    dv: Array = np.zeros_like(valid)
    du[:, 1:-1] = (inverse_depth[:, 2:] - inverse_depth[:, :-2]) * valid[:, 2:] * valid[:, :-2]
    dv[1:-1] = (inverse_depth[2:] - inverse_depth[:-2]) * valid[2:] * valid[:-2]
    du, dv = (slope * depth * (focal / 2) for slope in (du, dv))
    length = np.sqrt(1 + du * du + dv * dv)
    reliefs = [
        _squashed(valid - depth * total(inverse_depth, radius) / np.maximum(total(valid, radius), 1), scale)
        for radius, scale in RELIEF_SCALES
    ]
    height = _squashed(valid - depth * dominant_plane(inverse_depth), PLANE_SCALE)
    return [valid, du / length, dv / length, *reliefs, height]

"""A structured-light depth camera: 575 pixels of focal length, with the principal point in the middle."""

import cv2
import numpy as np

from percept_training import meshes
from percept_training.arrays import Array, Random

FOCAL = 575.0
BASELINE = 0.075  # metres from the camera to the projector
DISPARITY_STEP = 1 / 8  # pixels
WARP_PIXELS = 53  # between the bumps of the slow error


def pixel_rays(width: int, height: int) -> Array:
    u, v = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)
    return np.dstack([u / FOCAL, v / FOCAL, np.ones(u.shape)]).astype(np.float32)


def incidence_of(triangles: Array, hits: meshes.Hits, rays: Array) -> Array:
    """The cosine at which each ray meets its surface."""
    normals = np.vstack([meshes.facing_normals(triangles), [0, 0, 0]])[hits.triangle]
    return np.asarray(-(normals * rays).sum(axis=2) / np.linalg.norm(rays, axis=2))


def measure(rng: Random, caster: meshes.Caster, rays: Array, depth: Array, incidence: Array) -> Array:
    """Shadows of the projector, lost grazing surfaces, ragged edges, a slow warp, and noisy, stepped disparity."""
    height, width = depth.shape

    def noise(blur: float) -> Array:
        field = cv2.GaussianBlur(rng.standard_normal((height, width), dtype=np.float32), (0, 0), blur)
        return np.asarray(field / field.std())

    seen = np.isfinite(depth)
    points, projector = rays * np.where(seen, depth, 1)[..., None], np.array([BASELINE, 0, 0], np.float32)
    seen &= (caster.cast(projector, points - projector).distance > 0.995) & (incidence > 0.2 + 0.04 * noise(2))
    disparity: Array = np.where(seen, FOCAL * BASELINE / depth, 0).astype(np.float32)
    u, v = (axis + 0.8 * noise(1.2) for axis in np.indices(depth.shape, np.float32)[::-1])
    disparity = cv2.medianBlur(cv2.remap(disparity, u, v, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE), 5)
    bumps = rng.normal(0, 0.05, (height // WARP_PIXELS, width // WARP_PIXELS))
    warp = cv2.resize(bumps, (width, height), interpolation=cv2.INTER_CUBIC)
    measured = DISPARITY_STEP * np.round((disparity + warp + 0.055 * noise(1.5)) / DISPARITY_STEP)
    return np.where(disparity > 5, FOCAL * BASELINE / np.maximum(measured, 1), 0)

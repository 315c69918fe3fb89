"""Triangle soups, as (n, 3, 3) arrays of corners in metres, and Open3D's ray caster over them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import open3d
import shapely
from open3d.core import Tensor
from scipy.spatial.transform import Rotation

from percept_training.arrays import Array
from percept_training.errors import DatasetError


def rotation(vector: Array | list[float]) -> Array:
    return cv2.Rodrigues(np.asarray(vector, np.float64))[0]


def quaternion(rotation: Array) -> Array:
    """As x, y, z, w."""
    return np.asarray(Rotation.from_matrix(rotation).as_quat())


def read(path: Path) -> Array:
    mesh = open3d.io.read_triangle_mesh(path)
    if not mesh.has_triangles():
        raise DatasetError(f"{path} has no triangles")
    return np.asarray(np.asarray(mesh.vertices)[np.asarray(mesh.triangles)])


def moved(triangles: Array, rotation: Array | None = None, translation: Array | list[float] | None = None) -> Array:
    rotated = triangles if rotation is None else triangles @ rotation.T
    return rotated if translation is None else rotated + np.asarray(translation)


def skin(rings: Array) -> Array:
    """Joins each closed ring of points, (rings, points, 3), to the next."""
    a, b = rings[:-1], rings[1:]
    a_next, b_next = np.roll(a, -1, axis=1), np.roll(b, -1, axis=1)
    return np.concatenate([np.stack([a, a_next, b], axis=2), np.stack([a_next, b_next, b], axis=2)]).reshape(-1, 3, 3)


def _at_depth(points: Array, z: float) -> Array:
    return np.concatenate([points, np.full((*points.shape[:-1], 1), z)], axis=-1)


def prism(outline: shapely.Geometry, near: float, far: float) -> Array:
    """A polygon in x and y, which may have holes, drawn out along z."""
    pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(outline))
    cap = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
    rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(outline))]
    sides = [skin(np.stack([_at_depth(ring, near), _at_depth(ring, far)])) for ring in rings]
    return np.concatenate([_at_depth(cap, near), _at_depth(cap, far), *sides])


def block(low: Array | list[float], high: Array | list[float]) -> Array:
    return prism(shapely.box(low[0], low[1], high[0], high[1]), low[2], high[2])


def lathe(profile: list[tuple[float, float]], sides: int = 40) -> Array:
    """Turns (radius, z) points about the z axis, and closes both ends."""
    radii, depths = np.array([(0, profile[0][1]), *profile, (0, profile[-1][1])]).T[..., None]
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return skin(np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), depths), axis=-1))


def tube(path: Array, radius: float) -> Array:
    """Along points that never run parallel to z."""
    along = np.gradient(path, axis=0)
    across = np.cross(along, [0, 0, 1])
    axes = [axis / np.linalg.norm(axis, axis=1, keepdims=True) for axis in (across, np.cross(along, across))]
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)[:, None]
    return skin(path[:, None] + radius * (np.cos(angles) * axes[0][:, None] + np.sin(angles) * axes[1][:, None]))


def facing_normals(triangles: Array) -> Array:
    """Of unit length, on the side of a camera at the origin."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    side = np.where((normals * triangles[:, 0]).sum(axis=1, keepdims=True) > 0, -1, 1)
    unit: Array = side * normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20)
    return unit


@dataclass(frozen=True)
class Hits:
    distance: Array  # in lengths of the ray's direction; infinite for a miss
    triangle: Array  # its index; the number of triangles for a miss


class Caster:
    def __init__(self, triangles: Array) -> None:
        self._count = len(triangles)
        self._scene = open3d.t.geometry.RaycastingScene(nthreads=1)
        corners = np.arange(3 * self._count, dtype=np.uint32).reshape(-1, 3)
        self._scene.add_triangles(
            Tensor.from_numpy(triangles.reshape(-1, 3).astype(np.float32)), Tensor.from_numpy(corners)
        )

    @staticmethod
    def _rays(origins: Array | float, directions: Array) -> Tensor:
        rays = np.empty((*np.broadcast_shapes(np.shape(origins), directions.shape)[:-1], 6), np.float32)
        rays[..., :3], rays[..., 3:] = origins, directions
        return Tensor.from_numpy(rays)

    def cast(self, origins: Array | float, directions: Array) -> Hits:
        found = self._scene.cast_rays(self._rays(origins, directions), nthreads=1)
        return Hits(found["t_hit"].numpy(), np.minimum(found["primitive_ids"].numpy(), self._count))

    def blocked(self, origins: Array, directions: Array) -> Array:
        return np.asarray(self._scene.test_occlusions(self._rays(origins, directions), tnear=1e-3, nthreads=1).numpy())

"""Lays solids on a table, whose frame has z up."""

import cv2
import numpy as np
import open3d
import shapely

from percept_training import meshes
from percept_training.arrays import Array, Random


def resting_faces(triangles: Array) -> tuple[Array, Array]:
    """The outward normals of the faces of the convex hull, and each one's share of its area."""
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(triangles.reshape(-1, 3)))
    hull = cloud.compute_convex_hull()[0]
    faces = np.asarray(hull.vertices)[np.asarray(hull.triangles)]
    faces -= faces.mean(axis=(0, 1))
    areas = np.linalg.norm(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]), axis=1)
    return -meshes.facing_normals(faces), areas / areas.sum()


def frame_along(z: Array, roll: float) -> Array:
    """A rotation whose third row is z."""
    x = np.cross(z, [0.013, 0.007, 1])
    x /= np.linalg.norm(x)
    return np.asarray(meshes.rotation([0, 0, roll]) @ np.array([x, np.cross(z, x), z]))


def random_rest(rng: Random, points: Array) -> Array:
    """A rotation that lays a solid on a face of its hull. Larger faces are likelier."""
    down_directions, probabilities = resting_faces(points)
    return frame_along(-down_directions[rng.choice(len(down_directions), p=probabilities)], rng.uniform(0, 2 * np.pi))


def looking_down(elevation: float, roll: float, distance: float) -> tuple[Array, Array]:
    """The rotation from the table's frame to a camera's, and where that camera is."""
    forward = np.array([0, np.cos(elevation), -np.sin(elevation)])
    return frame_along(forward, roll), -distance * forward


class Table:
    def __init__(self) -> None:
        self._taken: shapely.Geometry = shapely.Polygon()

    def find_room(self, rng: Random, triangles: Array, near: tuple[float, float]) -> Array | None:
        """The translation that stands a solid on the table, as close to a spot as the others allow."""
        points = triangles.reshape(-1, 3)
        outline = cv2.convexHull(points[:, :2].astype(np.float32))[:, 0]
        for radius in np.linspace(0.02, 0.6, 80):
            spot = rng.uniform(-radius, radius, 2) - outline.mean(axis=0) + near
            footprint = shapely.Polygon(outline + spot)
            if not shapely.intersects(self._taken, footprint):
                self._taken = shapely.union(self._taken, footprint)
                return np.array([*spot, -points[:, 2].min()])
        return None

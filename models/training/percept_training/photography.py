"""What a Kinect sees of solids on a table, under one lamp."""

import cv2
import numpy as np

from percept_training import kinect, meshes
from percept_training.arrays import Array, Random


def furniture(rng: Random, min_half_size: float) -> list[Array]:
    """A table or a board that may end within sight, over a lower surface, and a wall."""
    top = meshes.block([*-rng.uniform(min_half_size, 0.7, 2), -0.03], [*rng.uniform(min_half_size, 0.7, 2), 0])
    drop, wall = rng.choice([0.03, 0.08, 0.7]) * rng.uniform(1, 1.6), rng.uniform(min_half_size + 0.13, 2)
    return [
        meshes.moved(top, meshes.rotation([0, 0, rng.uniform(0, 7)])),
        meshes.block([-4, -2, -2], [4, 4, -drop]),
        meshes.block([-4, wall, -2], [4, 5, 2]),
    ]


class View:
    """`rotation` goes from the table's frame to that of the camera, which is at `eye`. Its rays are a
    Kinect's unless they are given."""

    def __init__(
        self, solids: list[Array], rotation: Array, eye: Array, width: int, height: int, rays: Array | None = None
    ) -> None:
        self.rotation, self.rays = rotation, kinect.pixel_rays(width, height) if rays is None else rays
        self.triangles = meshes.moved(np.concatenate(solids) - eye, rotation)
        self.caster = meshes.Caster(self.triangles)
        self.hits = self.caster.cast(0.0, self.rays)
        # The index of the solid that each pixel shows; their number for none.
        self.owner = np.repeat(np.arange(len(solids) + 1), [*map(len, solids), 1])[self.hits.triangle]

    def depth(self, rng: Random) -> Array:
        incidence = kinect.incidence_of(self.triangles, self.hits, self.rays)
        return kinect.measure(rng, self.caster, self.rays, self.hits.distance, incidence)

    def light(self, rng: Random) -> Array:
        """The share of each pixel's colour that reaches the camera."""
        lamp = self.rotation @ np.array([*rng.normal(0, 0.5, 2), 1])
        lamp /= np.linalg.norm(lamp)
        facing = np.append(meshes.facing_normals(self.triangles) @ lamp, 0)[self.hits.triangle]
        points = (self.rays * np.minimum(self.hits.distance, 9)[..., None])[1::2, 1::2]
        lit = cv2.GaussianBlur(1 - self.caster.blocked(points, lamp).astype(np.float32), (0, 0), rng.uniform(0.6, 3))
        ambient = rng.uniform(0.35, 0.8)
        direct = cv2.resize(lit, facing.shape[::-1]) * np.maximum(facing, 0)
        return np.asarray(ambient * (0.8 + 0.2 * facing) + (1 - ambient) * direct)


def develop(rng: Random, light: Array, colours: Array) -> Array:
    """A slightly soft picture, as OpenCV writes it: uint8 BGR."""
    picture = cv2.GaussianBlur(colours * light[..., None], (0, 0), rng.uniform(0.6, 1.3))
    return (255 * np.clip(picture[..., ::-1], 0, 1)).astype(np.uint8)


def with_shadows_filled(depth: Array) -> Array:
    """Some drivers fill the narrow shadows, with what lies behind."""
    return np.where(depth > 0, depth, cv2.dilate(depth, np.ones((3, 11))))

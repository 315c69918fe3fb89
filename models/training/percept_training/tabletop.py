"""Renders RGB-D frames of blocks and rods on a table, by ray casting, with their exact geometry known.

The table is the plane z = 0 of the world, with z up. Lengths are metres and angles radians.
Run as a program, it writes the sample frames.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from percept_training.arrays import Array

Colour = tuple[float, float, float]
TOWARDS_LIGHT = np.array([0.25, 0.3, 0.92])


@dataclass(frozen=True)
class Camera:
    """Looks at the world's origin. From straight above, +u is the world's +x and +v its -y."""

    width: int = 640
    height: int = 480
    focal: float = 525.0
    distance: float = 0.6
    tilt: float = 0.0  # from the vertical
    shift: tuple[float, float] = (0.0, 0.0)  # of the principal point from the middle, in pixels
    distortion: tuple[float, ...] = ()  # OpenCV's coefficients

    @property
    def intrinsics(self) -> tuple[float, float, float, float]:
        return self.focal, self.focal, (self.width - 1) / 2 + self.shift[0], (self.height - 1) / 2 + self.shift[1]

    @property
    def rotation(self) -> Array:
        """Its columns are the camera's axes in the world."""
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        return np.array([[1, 0, 0], [0, -cos, sin], [0, -sin, -cos]])

    @property
    def position(self) -> Array:
        return -self.distance * self.rotation[:, 2]

    def rays(self) -> Array:
        """(pixels, 3) directions in the world, each reaching 1 along the camera's z."""
        fx, fy, cx, cy = self.intrinsics
        v, u = np.mgrid[: self.height, : self.width].reshape(2, -1).astype(np.float64)
        plane: Array = np.column_stack([(u - cx) / fx, (v - cy) / fy])
        if self.distortion:
            until = (cv2.TERM_CRITERIA_COUNT, 30, 0)
            plane = cv2.undistortPoints(plane[:, None], np.eye(3), np.array(self.distortion), criteria=until)[:, 0]
        directions: Array = np.column_stack([plane, np.ones(len(plane))]) @ self.rotation.T
        return directions


@dataclass(frozen=True)
class Solid:
    """A block, or a rod lying down, whose length runs along x before it is turned by yaw."""

    centre: tuple[float, float]
    size: tuple[float, float, float]  # length, width and height; a rod's last two are its diameter
    yaw: float = 0.0
    colour: Colour = (0.7, 0.15, 0.1)
    is_rod: bool = False

    def hit(self, origins: Array, directions: Array) -> tuple[Array, Array]:
        """How far along each ray it lies (infinity for a miss), and its normal there."""
        offsets, directions = np.broadcast_arrays(origins - [*self.centre, self.size[2] / 2], directions)
        ahead, length, apart = (
            np.einsum("ij,ij->i", a, b)
            for a, b in ((offsets, directions), (directions, directions), (offsets, offsets))
        )
        in_sphere = np.flatnonzero(apart - ahead**2 / length <= np.dot(self.size, self.size) / 4)
        distances, normals = np.full(len(offsets), np.inf), np.zeros(offsets.shape)
        distances[in_sphere], normals[in_sphere] = self._hit_from_centre(offsets[in_sphere], directions[in_sphere])
        return distances, normals

    def _hit_from_centre(self, offsets: Array, directions: Array) -> tuple[Array, Array]:
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        axes = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        half = np.array(self.size) / 2
        start, step = offsets @ axes, directions @ axes + 1e-12
        near, far = (-np.sign(step) * half - start) / step, (np.sign(step) * half - start) / step
        normals = -np.sign(step) * (near == near.max(axis=1, keepdims=True))
        enter, leave = near.max(axis=1), far.min(axis=1)
        if self.is_rod:
            a, b = (step[:, 1:] ** 2).sum(axis=1), (start[:, 1:] * step[:, 1:]).sum(axis=1)
            square = b**2 - a * ((start[:, 1:] ** 2).sum(axis=1) - half[1] ** 2)
            root = np.sqrt(np.maximum(square, 0))
            on_side = (-b - root) / a > enter
            enter, leave = np.maximum(enter, (-b - root) / a), np.minimum(leave, (-b + root) / a)
            normals[on_side] = ((start + enter[:, None] * step) * [0, 1, 1] / half[1])[on_side]
        return np.where((enter < leave) & (enter > 0), enter, np.inf), normals @ axes.T


@dataclass(frozen=True)
class Scene:
    solids: Sequence[Solid] = ()
    camera: Camera = field(default_factory=Camera)
    table: Colour = (0.8, 0.78, 0.74)
    grain: float = 0.0  # the contrast of the table's wood grain
    depth_noise: float = 0.0  # the deviation at 1 m, which grows with the square of range
    seed: int = 0


def render(scene: Scene) -> tuple[Array, Array]:
    """uint8 RGB, and float32 depth in metres along the camera's z."""
    camera, rng = scene.camera, np.random.default_rng(scene.seed)
    rays = camera.rays()
    depth = -camera.position[2] / rays[:, 2]
    x, y, _ = (camera.position + depth[:, None] * rays).T
    grain = np.sin(330 * y + 3 * np.sin(9 * x) + 5 * np.sin(41 * y)) * np.sin(70 * y + 2 * x)
    colours = np.outer(1 + scene.grain * grain, scene.table)
    facing = np.full(len(rays), TOWARDS_LIGHT[2])
    for solid in scene.solids:
        distance, normals = solid.hit(camera.position, rays)
        nearer = distance < depth
        depth[nearer], colours[nearer], facing[nearer] = distance[nearer], solid.colour, normals[nearer] @ TOWARDS_LIGHT
    points = camera.position + depth[:, None] * rays + 1e-5 * TOWARDS_LIGHT
    for solid in scene.solids:
        facing[np.isfinite(solid.hit(points, TOWARDS_LIGHT)[0])] *= 0.6
    shape = (camera.height, camera.width)
    image = cv2.GaussianBlur((colours * (0.55 + 0.45 * facing.clip(0))[:, None]).reshape(*shape, 3), (0, 0), 0.6)
    image = 255 * image + rng.normal(0, 1, image.shape)
    depth += rng.normal(0, 1, len(depth)) * scene.depth_noise * depth**2
    return image.clip(0, 255).round().astype(np.uint8), depth.reshape(shape).astype(np.float32)


SAMPLE = Scene(
    [
        Solid((-0.13, 0.06), (0.15, 0.03, 0.025), yaw=0.5, colour=(0.75, 0.16, 0.12)),
        Solid((0.14, 0.09), (0.045, 0.045, 0.045), yaw=0.3, colour=(0.15, 0.3, 0.7)),
        Solid((0.04, -0.09), (0.17, 0.034, 0.034), yaw=-0.35, colour=(0.15, 0.5, 0.25), is_rod=True),
    ],
    Camera(distance=0.65, tilt=np.radians(20)),
    table=(0.82, 0.68, 0.5),
    grain=0.14,
    depth_noise=0.001,
)
# The same place from a little aside and in other light, and a place unlike it.
SAMPLE_AGAIN = replace(SAMPLE, camera=Camera(distance=0.68, tilt=np.radians(23), shift=(25, 0)), table=(0.7, 0.6, 0.5))
ELSEWHERE = Scene(
    [
        Solid((0.11 * i, 0.16 * j), (0.08, 0.11, 0.09), colour=(0.6, 0.5 + 0.1 * j, 0.4 + 0.1 * i))
        for i in range(-3, 4)
        for j in (-1, 0, 1)
    ],
    Camera(distance=0.8, tilt=np.radians(40)),
    table=(0.3, 0.3, 0.35),
)


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes the sample frames and a camera.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    image, depth = render(SAMPLE)
    cv2.imwrite(str(folder / "table.jpg"), image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])
    cv2.imwrite(str(folder / "table-depth.png"), (1000 * depth).round().astype(np.uint16))
    for name, scene in (("table-again", SAMPLE_AGAIN), ("shelf", ELSEWHERE)):
        cv2.imwrite(str(folder / f"{name}.jpg"), render(scene)[0][..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])
    camera = SAMPLE.camera
    # A half turn about x, and the tilt, takes the camera's axes to the table's.
    half_angle = (np.pi + camera.tilt) / 2
    orientation = {"x": round(np.sin(half_angle), 6), "y": 0, "z": 0, "w": round(np.cos(half_angle), 6)}
    mounting = {"parent": "base", "position": (camera.position.round(6) + 0.0).tolist(), "orientation": orientation}
    stored = {"width": camera.width, "height": camera.height, "intrinsics": camera.intrinsics, "depth_scale": 0.001}
    (folder / "table-camera.json").write_text(json.dumps({**stored, "mounting": mounting}) + "\n")


if __name__ == "__main__":
    main()

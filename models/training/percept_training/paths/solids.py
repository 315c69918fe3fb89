"""Cuboids and cylinders, the paths along which they move, and their true distances by PyBullet's GJK."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pybullet
from pybullet_utils.bullet_client import BulletClient
from scipy.spatial.transform import Rotation, Slerp

from percept_training import meshes
from percept_training.arrays import Array, Random

FINEST_STEP, FAR = 0.001, 0.25  # metres: between the poses that are tried, and beyond which nothing is measured


@dataclass(frozen=True)
class Solid:
    size: Array  # along its own axes; a cylinder's is z
    position: Array
    rotation: Array
    is_round: bool = False
    gives_depth: bool = True

    def moved(self, rotation: Array, translation: Array) -> "Solid":
        return replace(self, position=rotation @ self.position + translation, rotation=rotation @ self.rotation)

    def triangles(self) -> Array:
        return meshes.moved(_unit_mesh(self.is_round) * self.size, self.rotation, self.position)

    def nearest(self, points: Array) -> Array:
        """The solid's nearest point to each."""
        own = (points - self.position) @ self.rotation
        if self.is_round:
            own[:, :2] *= np.minimum(self.size[0] / 2 / np.hypot(own[:, :1], own[:, 1:2]).clip(1e-9), 1)
        return meshes.moved(own.clip(-self.size / 2, self.size / 2), self.rotation, self.position)

    def shell(self, rng: Random, count: int, distance: float) -> Array:
        """Random points that lie this far from it."""
        outside = rng.uniform(-1, 1, (count, 3))
        outside *= (self.size / 2 + distance) / np.abs(outside).max(axis=1, keepdims=True)
        outside = meshes.moved(outside, self.rotation, self.position)
        feet = self.nearest(outside)
        return np.asarray(feet + distance * (outside - feet) / np.linalg.norm(outside - feet, axis=1, keepdims=True))


@cache
def _unit_mesh(is_round: bool) -> Array:
    return meshes.lathe([(0.5, -0.5), (0.5, 0.5)], 32) if is_round else meshes.block([-0.5] * 3, [0.5] * 3)


def block(low: Array | list[float], high: Array | list[float]) -> Solid:
    return Solid(np.subtract(high, low), np.add(low, high) / 2, np.eye(3))


def rod(start: Array | list[float], end: Array | list[float], diameter: float) -> Solid:
    along = np.subtract(end, start)
    length = float(np.linalg.norm(along))
    rotation = Rotation.align_vectors(along / length, [0, 0, 1])[0].as_matrix()
    return Solid(np.array([diameter, diameter, length]), np.add(start, end) / 2, rotation, is_round=True)


@dataclass(frozen=True)
class Path:
    positions: Array
    rotations: Rotation

    def moved(self, rotation: Array, translation: Array) -> "Path":
        return Path(
            meshes.moved(self.positions, rotation, translation), Rotation.from_matrix(rotation) * self.rotations
        )

    def stations(self, step: float, reach: float) -> "Path":
        """Poses between which no point within `reach` of the tool moves more than `step`."""
        angles = (self.rotations[1:] * self.rotations[:-1].inv()).magnitude()
        times = np.cumsum([0, *(np.linalg.norm(np.diff(self.positions, axis=0), axis=1) + reach * angles + 1e-9)])
        at = np.linspace(0, times[-1], int(times[-1] / step) + 2)
        positions = np.column_stack([np.interp(at, times, axis) for axis in self.positions.T])
        return Path(positions, Slerp(times, self.rotations)(at))

    def fields(self) -> list[str]:
        poses = np.column_stack([self.positions, self.rotations.as_quat()])
        return [",".join(f"{number:.7f}" for number in pose) for pose in poses]


def reach_of(solids: list[Solid]) -> float:
    return float(max(np.linalg.norm(solid.position) + np.linalg.norm(solid.size) / 2 for solid in solids))


@cache
def _bullet() -> BulletClient:
    return BulletClient(pybullet.DIRECT)


class Sweep:
    """Only the newest one may be used."""

    def __init__(self, carried: list[Solid], path: Path) -> None:
        _bullet().resetSimulation()
        stations = path.stations(FINEST_STEP, reach_of(carried))
        self._positions, self._quaternions = stations.positions, stations.rotations.as_quat()
        self._tool = self.add(carried)

    @staticmethod
    def add(solids: list[Solid]) -> int:
        bullet, count = _bullet(), len(solids)
        shapes = [
            bullet.createCollisionShape(pybullet.GEOM_CYLINDER, radius=solid.size[0] / 2, height=solid.size[2])
            if solid.is_round
            else bullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=solid.size / 2)
            for solid in solids
        ]
        body: int = bullet.createMultiBody(
            linkMasses=[0] * count,
            linkCollisionShapeIndices=shapes,
            linkVisualShapeIndices=[-1] * count,
            linkPositions=[solid.position for solid in solids],
            linkOrientations=meshes.quaternion(np.array([solid.rotation for solid in solids])),
            linkInertialFramePositions=[(0, 0, 0)] * count,
            linkInertialFrameOrientations=[(0, 0, 0, 1)] * count,
            linkParentIndices=[0] * count,
            linkJointTypes=[pybullet.JOINT_FIXED] * count,
            linkJointAxis=[(0, 0, 1)] * count,
            useMaximalCoordinates=False,
        )
        for link in range(count):
            bullet.changeDynamics(body, link, collisionMargin=1e-5)  # which would round the edges by 1 mm
        return body

    def distance(self, body: int, offset: Array, is_coarse: bool = False) -> tuple[float, Array]:
        """The least, to a body that is moved by `offset`, and the direction in which that body would gain most."""
        closest, place, tool = _bullet().getClosestPoints, _bullet().resetBasePositionAndOrientation, self._tool
        least, away = FAR, np.zeros(3)
        for stride in (12,) if is_coarse else (12, 1):
            station = 0
            while station < len(self._positions) + stride - 1:
                at = min(station, len(self._positions) - 1)
                place(tool, self._positions[at] - offset, self._quaternions[at])
                limit = max(least, 0) + 0.02
                nearest = min(closest(tool, body, limit), key=lambda pair: pair[8], default=None)
                here = nearest[8] if nearest else limit
                if nearest and here < least:
                    least, away = here, -np.array(nearest[7])
                station += max(stride, int((here - least) / FINEST_STEP))
        return least, away

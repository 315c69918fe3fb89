"""Rigid poses, as the API writes them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.transform import Rotation

from percept_training import meshes
from percept_training.arrays import Array, Random

ERROR_METRES, ERROR_RADIANS = 0.0002, np.radians(0.02)  # deviations on each axis, between a pose's report and the truth


@dataclass(frozen=True)
class Pose:
    rotation: Array
    position: Array

    @classmethod
    def from_json(cls, pose: Any) -> Self:
        rotation = Rotation.from_quat([pose["orientation"][name] for name in "xyzw"]).as_matrix()
        return cls(rotation, np.array(pose["position"]))

    def to_json(self) -> dict[str, Any]:
        return {
            "position": self.position.tolist(),
            "orientation": dict(zip("xyzw", self.quaternion.tolist(), strict=True)),
        }

    @property
    def quaternion(self) -> Array:
        return meshes.quaternion(self.rotation)

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.rotation @ child.rotation, self.rotation @ child.position + self.position)

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.rotation.T @ self.position)

    def moved(self, by: Array | list[float]) -> "Pose":
        return Pose(self.rotation, self.position + by)

    def shaken(self, rng: Random) -> "Pose":
        return self @ Pose(meshes.rotation(rng.normal(0, ERROR_RADIANS, 3)), rng.normal(0, ERROR_METRES, 3))


def tool_pose(position: Array | list[float], closing: Array | list[float], approach: Array | list[float]) -> Pose:
    return Pose(np.column_stack([closing, np.cross(approach, closing), approach]), np.array(position, float))

"""A tote with sloping walls on the table, and things dropped into it."""

from dataclasses import dataclass

import numpy as np
import pybullet
from scipy.spatial.transform import Rotation

from percept_training import meshes, physics
from percept_training.arrays import Array, Random
from percept_training.trial.pose import Pose

DOCUMENT = {"inner_size": [0.4, 0.3, 0.13], "floor_size": [0.36, 0.26], "wall": 0.006}
RIM, FLOOR, HEIGHT, WALL = np.array([0.2, 0.15]), np.array([0.18, 0.13]), 0.13, 0.006  # half sizes, in metres


@dataclass(frozen=True)
class Tote:
    pose: Pose
    bodies: set[int]
    triangles: Array


def _wall(axis: int, way: int) -> Array:
    unit = meshes.block([0, -1, 0], [1, 1, 1])
    half = FLOOR + (RIM - FLOOR) * unit[..., 2:]
    out, along = way * (half[..., axis] + WALL * unit[..., 0]), (half[..., 1 - axis] + WALL) * unit[..., 1]
    return np.stack([along, out, HEIGHT * unit[..., 2]] if axis else [out, along, HEIGHT * unit[..., 2]], axis=-1)


def place(world: physics.World, pose: Pose) -> Tote:
    """Its floor is the table's top."""
    walls = [meshes.moved(_wall(axis, way), pose.rotation, pose.position) for axis in (0, 1) for way in (1, -1)]
    bodies = {world.table}
    for wall in walls:
        shape = world.bullet.createCollisionShape(pybullet.GEOM_MESH, vertices=wall.reshape(-1, 3).tolist())
        bodies.add(body := world.bullet.createMultiBody(0, shape))
        world.bullet.changeDynamics(body, -1, lateralFriction=physics.FRICTION, collisionMargin=0.0002)
    floor = meshes.moved(meshes.block([*-FLOOR - WALL, -WALL], [*FLOOR + WALL, 0]), pose.rotation, pose.position)
    return Tote(pose, bodies, np.concatenate([*walls, floor]))


def fill(rng: Random, world: physics.World, tote: Tote, solids: list[physics.Solid]) -> None:
    """Each falls on a spot anywhere between the walls, turned any way."""
    for solid in solids:
        room = FLOOR - np.linalg.norm(solid.hull, axis=1).max()
        spot = tote.pose.rotation @ [*rng.uniform(-room, room), 0] + tote.pose.position
        world.drop(solid, Rotation.random(rng=rng).as_matrix(), spot[:2], seconds=0.08)
    world.settle(1.5)

"""A simulated arm: a floating two-finger gripper with a depth camera on its wrist, which never moves quite true."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pybullet
from scipy.spatial.transform import Rotation

from percept_training import kinect, meshes, photography, physics
from percept_training.arrays import Array, Random
from percept_training.textures import printed_colours
from percept_training.trial.target import Target

WIDTH, HEIGHT = 640, 480
CAMERA = {
    "width": WIDTH,
    "height": HEIGHT,
    "intrinsics": [kinect.FOCAL, kinect.FOCAL, 319.5, 239.5],
    "depth_scale": 0.001,
}
GRIPPER = {"max_opening": 0.085, "finger_width": 0.02, "finger_thickness": 0.01, "finger_length": 0.05}
HAND_HEIGHT = 0.04
GRIP_NEWTONS, PUSH_NEWTONS, PAD_FRICTION = 40, 60, 1.0  # PyBullet multiplies that by the object's
SPEED = 0.2  # metres a second
ERROR_METRES, ERROR_RADIANS = 0.0002, np.radians(0.02)  # deviations on each axis, between a pose's report and the truth


@dataclass(frozen=True)
class Pose:
    rotation: Array
    position: Array

    @classmethod
    def from_json(cls, pose: Any) -> Self:
        rotation = Rotation.from_quat([pose["orientation"][name] for name in "xyzw"]).as_matrix()
        return cls(rotation, np.array(pose["position"]))

    @property
    def quaternion(self) -> Array:
        return meshes.quaternion(self.rotation)

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.rotation @ child.rotation, self.rotation @ child.position + self.position)

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.rotation.T @ self.position)

    def shaken(self, rng: Random) -> "Pose":
        return self @ Pose(meshes.rotation(rng.normal(0, ERROR_RADIANS, 3)), rng.normal(0, ERROR_METRES, 3))


MOUNTING = Pose(meshes.rotation([0.12, -0.03, 1.55]), np.array([0.031, 0.072, -0.128]))  # which the robot does not know
HAND = Pose(np.eye(3), np.array([0, 0, -GRIPPER["finger_length"] - HAND_HEIGHT / 2]))


class Arm:
    def __init__(self, world: physics.World, rng: Random, target: Target) -> None:
        self._world, self.rng, self._target = world, rng, target
        self.reported_pose = self._pose = HAND
        self._body = self._anchor = -1
        self.touched = False  # anything, on the way in

    def jump_to(self, pose: Pose, opening: float | None = None) -> None:
        """Through free space. With an opening, the gripper enters the world."""
        self.reported_pose, self._pose = pose, pose.shaken(self.rng)
        if opening is not None:
            self._build(opening)

    def photograph_target(self) -> Array:
        seen = (self._pose @ MOUNTING).inverse() @ Pose(np.diag([1.0, -1, -1]), np.zeros(3))
        return self._target.photograph(self.rng, seen.rotation, seen.position, kinect.pixel_rays(WIDTH, HEIGHT))

    def look(self) -> tuple[Array, Array]:
        """A BGR picture, and depth in millimetres."""
        camera, solids = self._pose @ MOUNTING, [self._world.triangles(body) for body in self._world.bodies]
        view = photography.View(
            [*solids, *photography.furniture(self.rng, 0.4)], camera.rotation.T, camera.position, WIDTH, HEIGHT
        )
        image = photography.develop(self.rng, view.light(self.rng), printed_colours(self.rng, view.owner, len(solids)))
        return image, np.round(1000 * np.minimum(view.depth(self.rng), 60)).astype(np.uint16)

    def _build(self, opening: float) -> None:
        bullet, hand = self._world.bullet, self._pose @ HAND
        thickness, width, length = (GRIPPER[f"finger_{name}"] for name in ("thickness", "width", "length"))
        palm, finger = (
            bullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=np.divide(size, 2))
            for size in ([GRIPPER["max_opening"] + 2 * thickness, 2 * width, HAND_HEIGHT], [thickness, width, length])
        )
        self._body = bullet.createMultiBody(
            1, palm, -1, hand.position, hand.quaternion,
            linkMasses=[0.1] * 2, linkCollisionShapeIndices=[finger] * 2, linkVisualShapeIndices=[-1] * 2,
            linkPositions=[[way * thickness / 2, 0, (HAND_HEIGHT + length) / 2] for way in (-1, 1)],
            linkOrientations=[[0, 0, 0, 1]] * 2, linkInertialFramePositions=[[0, 0, 0]] * 2,
            linkInertialFrameOrientations=[[0, 0, 0, 1]] * 2, linkParentIndices=[0, 0],
            linkJointTypes=[pybullet.JOINT_PRISMATIC] * 2, linkJointAxis=[[-1, 0, 0], [1, 0, 0]],
        )  # fmt: skip
        zero = [0, 0, 0]
        self._anchor = bullet.createConstraint(
            self._body, -1, -1, -1, pybullet.JOINT_FIXED, zero, zero, hand.position, [0, 0, 0, 1], hand.quaternion
        )
        gear = bullet.createConstraint(self._body, 0, self._body, 1, pybullet.JOINT_GEAR, [1, 0, 0], zero, zero)
        bullet.changeConstraint(gear, gearRatio=-1, erp=0.1, maxForce=500)
        for joint in (0, 1):
            bullet.resetJointState(self._body, joint, opening / 2)
            bullet.changeDynamics(self._body, joint, lateralFriction=PAD_FRICTION, spinningFriction=0.005)
        self._set_fingers(opening)
        self.touched = False

    def _set_fingers(self, opening: float) -> None:
        for joint in (0, 1):
            self._world.bullet.setJointMotorControl2(
                self._body, joint, pybullet.POSITION_CONTROL, opening / 2, force=GRIP_NEWTONS, maxVelocity=0.06
            )

    def _glide(self, pose: Pose, watches: bool) -> None:
        start, self._pose = (self._pose @ HAND).position, pose.shaken(self.rng)
        end = self._pose @ HAND
        steps = int(np.linalg.norm(end.position - start) / SPEED / physics.STEP_SECONDS) + 2
        for share in (1 - np.cos(np.linspace(0, np.pi, steps))) / 2:
            self._world.bullet.changeConstraint(
                self._anchor, start + share * (end.position - start), end.quaternion, maxForce=PUSH_NEWTONS
            )
            self._world.run(physics.STEP_SECONDS)
            if watches:
                self.touched |= any(contact[9] > 0 for contact in self._world.bullet.getContactPoints(self._body))
        self._world.run(0.1)

    def approach(self, pose: Pose) -> None:
        self._glide(pose, True)

    def close(self) -> None:
        self._set_fingers(0)
        self._world.run(0.9)

    def carry_to(self, pose: Pose) -> None:
        self._glide(pose, False)
        self._world.run(0.4)

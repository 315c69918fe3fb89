"""Simulated grippers. Each is built from the same JSON that the daemon stores."""

from typing import Any

import numpy as np
import pybullet

from percept_training import meshes, physics
from percept_training.trial.pose import Pose

FINGERS = {"max_opening": 0.085, "finger_width": 0.02, "finger_thickness": 0.01, "finger_length": 0.05}
HAND = {"cuboid": [0.105, 0.04, 0.04], "position": [0, 0, -0.07]}  # which the daemon implies
BIN_FINGERS = FINGERS | {"body": [HAND, {"cylinder": [0.032, 0.15], "position": [0, 0, -0.165]}]}
CUP = {
    "type": "suction",
    "cup_diameter": 0.02,
    "cup_length": 0.02,
    "body": [
        {"cylinder": [0.008, 0.13], "position": [0, 0, -0.085]},
        {"cylinder": [0.032, 0.15], "position": [0, 0, -0.225]},
    ],
}
BASE = Pose(np.eye(3), np.array(HAND["position"]))  # of the rigid body, in the tool's frame

GRIP_NEWTONS, PAD_FRICTION = 40, 1.0  # PyBullet multiplies that by the object's
VACUUM_PASCALS = 60_000
# A cup seals if the surface under its lip is this near to a plane, and that plane this near to the cup's own.
LIP_METRES, STROKE_METRES, MAX_SEAL_TILT = 0.0015, 0.005, np.radians(20)


class Gripper:
    def __init__(self, world: physics.World, document: dict[str, Any]) -> None:
        self.world, self.document, self.body = world, document, -1

    def _shape(self) -> int:
        solids = self.document.get("body", [HAND])
        return int(
            self.world.bullet.createCollisionShapeArray(
                [pybullet.GEOM_BOX if "cuboid" in solid else pybullet.GEOM_CYLINDER for solid in solids],
                radii=[solid.get("cylinder", [0, 0])[0] for solid in solids],
                halfExtents=[np.divide(solid.get("cuboid", [0, 0, 0]), 2).tolist() for solid in solids],
                lengths=[solid.get("cylinder", [0, 0])[1] for solid in solids],
                collisionFramePositions=[(solid["position"] - BASE.position).tolist() for solid in solids],
            )
        )

    def enter(self, base: Pose, grasp: Any) -> None:
        """Into the world, ready for this grasp."""
        raise NotImplementedError

    def close(self, tool: Pose) -> None:
        raise NotImplementedError


class Fingers(Gripper):
    def enter(self, base: Pose, grasp: Any) -> None:
        bullet = self.world.bullet
        thickness, width, length = (self.document[f"finger_{name}"] for name in ("thickness", "width", "length"))
        finger = bullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=np.divide([thickness, width, length], 2))
        self.body = bullet.createMultiBody(
            1, self._shape(), -1, base.position, base.quaternion,
            linkMasses=[0.1] * 2, linkCollisionShapeIndices=[finger] * 2, linkVisualShapeIndices=[-1] * 2,
            linkPositions=[[way * thickness / 2, 0, -BASE.position[2] - length / 2] for way in (-1, 1)],
            linkOrientations=[[0, 0, 0, 1]] * 2, linkInertialFramePositions=[[0, 0, 0]] * 2,
            linkInertialFrameOrientations=[[0, 0, 0, 1]] * 2, linkParentIndices=[0, 0],
            linkJointTypes=[pybullet.JOINT_PRISMATIC] * 2, linkJointAxis=[[-1, 0, 0], [1, 0, 0]],
        )  # fmt: skip
        gear = bullet.createConstraint(self.body, 0, self.body, 1, pybullet.JOINT_GEAR, [1, 0, 0], [0] * 3, [0] * 3)
        bullet.changeConstraint(gear, gearRatio=-1, erp=0.1, maxForce=500)
        for joint in (0, 1):
            bullet.resetJointState(self.body, joint, grasp["opening"] / 2)
            bullet.changeDynamics(self.body, joint, lateralFriction=PAD_FRICTION, spinningFriction=0.005)
        self._drive(grasp["opening"])

    def _drive(self, opening: float) -> None:
        for joint in (0, 1):
            self.world.bullet.setJointMotorControl2(
                self.body, joint, pybullet.POSITION_CONTROL, opening / 2, force=GRIP_NEWTONS, maxVelocity=0.06
            )

    def close(self, tool: Pose) -> None:
        self._drive(0)
        for _ in range(9):
            before = self.world.bullet.getJointState(self.body, 0)[0]
            self.world.run(0.1)
            if before - self.world.bullet.getJointState(self.body, 0)[0] < 1e-4:
                break


class Cup(Gripper):
    """PyBullet has no air, so the seal is judged from the true meshes. The soft cup itself pushes nothing."""

    def enter(self, base: Pose, grasp: Any) -> None:
        self.body = self.world.bullet.createMultiBody(1, self._shape(), -1, base.position, base.quaternion)

    def _sealed_body(self, tool: Pose) -> int | None:
        bodies, radius = list(self.world.bodies), self.document["cup_diameter"] / 2
        solids = [self.world.triangles(body) for body in bodies]
        owners = np.repeat([*bodies, -1], [*map(len, solids), 1])
        angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        lip = radius * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(32)])
        back = np.array([0, 0, -self.document["cup_length"]])
        starts = meshes.moved(np.vstack([lip, lip / 2, [0, 0, 0]]) + back, tool.rotation, tool.position)
        hits = meshes.Caster(np.concatenate(solids)).cast(starts, tool.rotation[:, 2])
        depths, met = hits.distance + back[2], owners[hits.triangle]
        if (met != met[0]).any() or not np.abs(depths).max() < radius + STROKE_METRES:
            return None
        terms = np.column_stack([lip[:, :2], np.ones(32)])
        plane = np.linalg.lstsq(terms, depths[:32], rcond=None)[0]
        is_square = np.hypot(*plane[:2]) < np.tan(MAX_SEAL_TILT) and abs(plane[2]) < STROKE_METRES
        return int(met[0]) if is_square and np.abs(terms @ plane - depths[:32]).max() < LIP_METRES else None

    def close(self, tool: Pose) -> None:
        body, bullet, radius = self._sealed_body(tool), self.world.bullet, self.document["cup_diameter"] / 2
        force = VACUUM_PASCALS * np.pi * radius**2
        if body is None:
            return
        # Gravity's torque peels the lip off.
        if (
            9.81 * self.world.bodies[body].mass * np.hypot(*(self.world.position(body) - tool.position)[:2])
            > force * radius / 2
        ):
            return
        frames = [
            bullet.multiplyTransforms(
                *bullet.invertTransform(*bullet.getBasePositionAndOrientation(each)), tool.position, tool.quaternion
            )
            for each in (self.body, body)
        ]
        bond = bullet.createConstraint(
            self.body,
            -1,
            body,
            -1,
            pybullet.JOINT_FIXED,
            [0] * 3,
            frames[0][0],
            frames[1][0],
            frames[0][1],
            frames[1][1],
        )
        bullet.changeConstraint(bond, maxForce=force)

"""A simulated arm: a floating gripper, which never moves quite true."""

from typing import Any

import numpy as np
import pybullet

from percept_training import physics
from percept_training.arrays import Random
from percept_training.trial.grippers import BASE, Gripper
from percept_training.trial.pose import Pose

PUSH_NEWTONS = 60
SPEED = 0.3  # metres a second


class Arm:
    def __init__(self, gripper: Gripper, rng: Random) -> None:
        self.gripper, self.rng = gripper, rng
        self.reported_pose = self.pose = BASE
        self._anchor = -1
        self.touched = False  # anything, on the way in
        self.struck: set[int] = set()  # the bodies that the hand or the wrist has pressed on since it entered

    def jump_to(self, pose: Pose, grasp: Any = None) -> None:
        """Through free space. With a grasp, the gripper enters the world, ready for it."""
        self.reported_pose, self.pose = pose, pose.shaken(self.rng)
        if grasp is None:
            return
        base, zero = self.pose @ BASE, [0, 0, 0]
        self.gripper.enter(base, grasp)
        self._anchor = self.gripper.world.bullet.createConstraint(
            self.gripper.body,
            -1,
            -1,
            -1,
            pybullet.JOINT_FIXED,
            zero,
            zero,
            base.position,
            [0, 0, 0, 1],
            base.quaternion,
        )
        self.touched, self.struck = False, set()

    def move_to(self, pose: Pose) -> bool:
        """In a straight line. True if the gripper pressed on anything."""
        world, pressed = self.gripper.world, False
        start, self.pose = (self.pose @ BASE).position, pose.shaken(self.rng)
        end = self.pose @ BASE
        steps, orientation = (
            int(np.linalg.norm(end.position - start) / SPEED / physics.STEP_SECONDS) + 2,
            end.quaternion,
        )
        for share in [*(1 - np.cos(np.linspace(0, np.pi, steps))) / 2, *[1] * 12]:
            world.bullet.changeConstraint(
                self._anchor, start + share * (end.position - start), orientation, maxForce=PUSH_NEWTONS
            )
            world.run(physics.STEP_SECONDS)
            contacts = [contact for contact in world.bullet.getContactPoints(self.gripper.body) if contact[9] > 0]
            self.struck |= {contact[2] for contact in contacts if contact[3] == -1}
            pressed |= bool(contacts)
        return pressed

    def approach(self, pose: Pose) -> None:
        self.touched = self.move_to(pose)

    def close(self) -> None:
        self.gripper.close(self.pose)

    def leave(self) -> None:
        """Takes the gripper out of the world."""
        self.gripper.world.bullet.removeBody(self.gripper.body)

"""The plain way to grasp: at the centre of the largest raised blob, across its short axis."""

from typing import Any

import cv2
import numpy as np

from percept_training import kinect, meshes
from percept_training.arrays import Array
from percept_training.trial.arm import GRIPPER, HEIGHT, WIDTH, Pose

RAISED, REACH, CELL = 0.004, 0.35, 0.002  # metres


def first_grasp(millimetres: Array, camera: Pose) -> Any:
    """As the API would give it. The table's height is known, and the fingers go as deep as the daemon's may."""
    points = (kinect.pixel_rays(WIDTH, HEIGHT) * millimetres[..., None] / 1000) @ camera.rotation.T + camera.position
    raised = (millimetres > 0) & (points[..., 2] > RAISED) & (np.abs(points[..., :2]).max(axis=2) < REACH)
    count, blobs, statistics, _ = cv2.connectedComponentsWithStats(raised.astype(np.uint8))
    if count < 2:
        return None
    blob = points[blobs == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax()]
    footprint = np.unique(np.round(blob[:, :2] / CELL), axis=0) * CELL
    centre = footprint.mean(axis=0)
    x, y = np.linalg.eigh((footprint - centre).T @ (footprint - centre))[1][:, 0]
    top = blob[np.argsort(np.linalg.norm(blob[:, :2] - centre, axis=1))[:200], 2].max()
    tips = max(top / 4, top - 0.7 * GRIPPER["finger_length"], 0.002)
    orientation = dict(zip("xyzw", meshes.quaternion(np.array([[x, y, 0], [y, -x, 0], [0, 0, -1]])), strict=True))
    return {
        "position": [*centre, tips],
        "orientation": orientation,
        "pregrasp": {"position": [*centre, tips + 0.1], "orientation": orientation},
        "opening": GRIPPER["max_opening"],
    }

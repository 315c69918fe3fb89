"""The plain ways to grasp: straight down, across the short axis of the largest raised blob or of the highest thing."""

from typing import Any

import cv2
import numpy as np

from percept_training import kinect
from percept_training.arrays import Array
from percept_training.trial.cameras import HEIGHT, WIDTH
from percept_training.trial.grippers import FINGERS
from percept_training.trial.pose import Pose, tool_pose

RAISED, REACH, CELL, TOP_SLAB, INSET = 0.004, 0.35, 0.002, 0.015, 0.025  # metres


def _points(millimetres: Array, camera: Pose) -> Array:
    return np.asarray(
        (kinect.pixel_rays(WIDTH, HEIGHT) * millimetres[..., None] / 1000) @ camera.rotation.T + camera.position
    )


def _across(blob: Array, *, on_surface: bool = False) -> Any:
    """As the API would give it. The table's height is known, and the fingers go as deep as the daemon's may."""
    footprint = np.unique(np.round(blob[:, :2] / CELL), axis=0) * CELL
    centre = footprint.mean(axis=0)
    x, y = np.linalg.eigh((footprint - centre).T @ (footprint - centre))[1][:, 0]
    near = blob[np.argsort(np.linalg.norm(blob[:, :2] - centre, axis=1))[:200], 2]
    tips = (
        np.median(near[:30]) if on_surface else max(near.max() / 4, near.max() - 0.7 * FINGERS["finger_length"], 0.002)
    )
    pose = tool_pose([*centre, tips], [x, y, 0], [0, 0, -1])
    return pose.to_json() | {"pregrasp": pose.moved([0, 0, 0.1]).to_json(), "opening": FINGERS["max_opening"]}


def first_grasp(millimetres: Array, camera: Pose) -> Any:
    points = _points(millimetres, camera)
    raised = (millimetres > 0) & (points[..., 2] > RAISED) & (np.abs(points[..., :2]).max(axis=2) < REACH)
    count, blobs, statistics, _ = cv2.connectedComponentsWithStats(raised.astype(np.uint8))
    return _across(points[blobs == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax()]) if count > 1 else None


def topmost_grasp(millimetres: Array, camera: Pose, half_size: Array, *, on_surface: bool) -> Any:
    """On the blob round the highest point, well inside a tote's known floor. A cup goes `on_surface`."""
    points = _points(millimetres, camera)
    inside = (millimetres > 0) & (np.abs(points[..., :2]) < half_size - INSET).all(axis=2)
    heights = cv2.medianBlur((points[..., 2] * inside).astype(np.float32), 5) * inside
    if heights.max() < 2 * RAISED:
        return None
    blobs = cv2.connectedComponents((heights > max(heights.max() - TOP_SLAB, RAISED)).astype(np.uint8))[1]
    return _across(points[blobs == blobs.flat[heights.argmax()]], on_surface=on_surface)

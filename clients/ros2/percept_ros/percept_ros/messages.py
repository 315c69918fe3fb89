"""The parts of answers as ROS messages, whose float fields take only Python's own floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseWithCovarianceStamped, Quaternion, Vector3
from numpy.typing import ArrayLike
from percept_interfaces.msg import Grasp
from vision_msgs.msg import Detection2D, Detection3D, ObjectHypothesisWithPose

from percept import models
from percept.geometry import Floats, cross_matrix, quaternion_of


def _named(values: ArrayLike | None) -> dict[str, float]:
    return dict(zip("xyzw", np.asarray(values, float).tolist(), strict=False))


def point(position: ArrayLike | None) -> Any:
    return Point(**_named(position))


def vector(values: ArrayLike | None) -> Any:
    return Vector3(**_named(values))


def pose(matrix: Floats) -> Any:
    return Pose(position=point(matrix[:3, 3]), orientation=Quaternion(**_named(quaternion_of(matrix))))


def grasp(found: models.Grasp) -> Any:
    message = Grasp(
        pose=pose(found.as_matrix()),
        pregrasp=pose((found.pregrasp or found).as_matrix()),
        quality=found.quality,
        opening=found.opening or 0.0,
        seal=found.seal or 0.0,
        instance=found.instance,
    )
    if isinstance(found, models.Pick) and found.object_pose and found.object_in_tool:
        message.object_pose = [pose(found.object_pose.as_matrix())]
        message.object_in_tool = [pose(found.object_in_tool.as_matrix())]
        message.ambiguous, message.gripper = bool(found.ambiguous), found.gripper or ""
    return message


def hypothesis(name: str, score: float, where: Any = None) -> Any:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = name, score
    if where is not None:
        result.pose.pose = where
    return result


def detection_2d(header: Any, index: int, name: str, region: models.Region) -> Any:
    detection = Detection2D(header=header, id=str(index), results=[hypothesis(name, region.score)])
    u, v, width, height = map(float, region.box)
    detection.bbox.center.position.x, detection.bbox.center.position.y = u + (width - 1) / 2, v + (height - 1) / 2
    detection.bbox.size_x, detection.bbox.size_y = width, height
    return detection


def detection_3d(header: Any, index: int, results: Sequence[Any], size: ArrayLike | None = None) -> Any:
    detection = Detection3D(header=header, id=str(index), results=list(results))
    detection.bbox.center = results[0].pose.pose
    if size is not None:
        detection.bbox.size = vector(size)
    return detection


def base_pose(header: Any, camera_in_map: Floats, covariance: Floats, base_in_camera: Floats) -> Any:
    """The covariance is about the map's axes, so an uncertain rotation moves the base by its lever from the camera."""
    base_in_map, jacobian = camera_in_map @ base_in_camera, np.eye(6)
    jacobian[:3, 3:] = -cross_matrix(base_in_map[:3, 3] - camera_in_map[:3, 3])
    message = PoseWithCovarianceStamped(header=header)
    message.pose.pose = pose(base_in_map)
    message.pose.covariance = (jacobian @ covariance @ jacobian.T).ravel().tolist()
    return message

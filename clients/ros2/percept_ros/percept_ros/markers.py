"""Responses drawn for RViz."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from .messages import point, vector

GREEN, AMBER, RED, BLUE, WHITE = (0.1, 0.8, 0.2), (1.0, 0.7, 0.1), (0.9, 0.1, 0.1), (0.2, 0.4, 1.0), (1.0, 1.0, 1.0)
VERDICTS = {"clear": GREEN, "unknown": AMBER, "collision": RED}
LINE_M, FINGER_M, AXIS_M, DOT_M, TEXT_M = 0.003, 0.04, 0.05, 0.012, 0.02


def _marker(kind: int, where: Any, colour: Sequence[float], scale: Sequence[float], alpha: float = 1.0) -> Any:
    marker = Marker(type=kind, scale=vector(scale), color=ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=alpha))
    if where is not None:
        marker.pose = where
    return marker


def _lines(where: Any, colour: Sequence[float], ends: Any, kind: int = Marker.LINE_LIST) -> Any:
    marker = _marker(kind, where, colour, (LINE_M, 0, 0))
    marker.points = [point(end) for end in ends]
    return marker


def of_grasps(grasps: Sequence[Any]) -> list[Any]:
    """A fork, which is only its stem for a suction cup. The best is green."""
    markers = []
    for rank, grasp in enumerate(grasps):
        x, z = grasp.opening / 2, -FINGER_M
        ends = [(-x, 0, 0), (-x, 0, z), (x, 0, 0), (x, 0, z), (-x, 0, z), (x, 0, z), (0, 0, z), (0, 0, 2 * z)]
        markers.append(_lines(grasp.pose, AMBER if rank else GREEN, ends))
    return markers


def of_detections(detections: Sequence[Any], with_axes: bool) -> list[Any]:
    markers = []
    for detection in detections:
        where, size = detection.bbox.center, detection.bbox.size
        if with_axes:
            axes = zip((RED, GREEN, BLUE), AXIS_M * np.eye(3), strict=True)
            markers += [_lines(where, colour, [(0, 0, 0), end]) for colour, end in axes]
        elif size.x:
            markers.append(
                _marker(Marker.CUBE, where, BLUE, np.maximum([size.x, size.y, size.z], LINE_M).tolist(), 0.4)
            )
        else:
            markers.append(_marker(Marker.SPHERE, where, BLUE, [DOT_M] * 3))
        markers.append(_marker(Marker.TEXT_VIEW_FACING, where, WHITE, (0, 0, TEXT_M)))
        markers[-1].text = detection.results[0].hypothesis.class_id + " (ambiguous)" * (len(detection.results) > 1)
    return markers


def of_path(positions: Any, verdict: str, contacts: Sequence[Any]) -> list[Any]:
    markers = [_lines(None, VERDICTS[verdict], positions, Marker.LINE_STRIP)]
    for contact in contacts:
        markers.append(_marker(Marker.SPHERE, None, RED, [DOT_M] * 3))
        markers[-1].pose.position = contact
    return markers


def replacing(header: Any, markers: Sequence[Any]) -> Any:
    """An array that first clears its topic's earlier markers."""
    array = [Marker(action=Marker.DELETEALL), *markers]
    for number, marker in enumerate(array):
        marker.header, marker.id = header, number
    return MarkerArray(markers=array)

"""Rigid transforms, as 4x4 matrices and as a position with a quaternion x, y, z, w."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def matrix_of(position: ArrayLike, quaternion: ArrayLike) -> Floats:
    unit = np.array(quaternion, float)
    length = np.linalg.norm(unit)
    if not abs(length - 1) < 0.01:
        raise ValueError(f"the quaternion {unit.tolist()} is not of length 1")
    unit /= length
    turn = cross_matrix(unit[:3])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * unit[3] * turn + 2 * turn @ turn
    matrix[:3, 3] = position
    return matrix


def cross_matrix(vector: Floats) -> Floats:
    x, y, z = vector
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]], float)


def quaternion_of(matrix: NDArray[Any]) -> Floats:
    """Of a 4x4 matrix. One that scales, mirrors or is transposed is refused, since no pose stands for it."""
    rotation = np.array(matrix[:3, :3], float)
    is_rotation = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) and np.linalg.det(rotation) > 0
    if not is_rotation or not np.allclose(matrix[3], [0, 0, 0, 1], atol=1e-6):
        raise ValueError("a pose's matrix must hold a rotation, and its last row must be 0, 0, 0, 1")
    # Four times the quaternion's outer product with itself. Its largest row is the one least harmed by rounding.
    outer, trace = np.empty((4, 4)), np.trace(rotation)
    outer[:3, :3] = rotation + rotation.T + (1 - trace) * np.eye(3)
    outer[3, :3] = outer[:3, 3] = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    outer[3, 3] = 1 + trace
    row: Floats = outer[np.argmax(np.diag(outer))]
    return row / float(np.copysign(np.linalg.norm(row), row[3]))


def angle_between(first: Floats, second: Floats) -> float:
    cosine = (np.trace(first[:3, :3].T @ second[:3, :3]) - 1) / 2
    return float(np.arccos(np.clip(cosine, -1, 1)))

"""What the totes are filled with. No shipped model that grasping uses was trained on these meshes."""

from pathlib import Path

import numpy as np
import pybullet_data
import shapely

from percept_training import meshes
from percept_training.arrays import Array, Random
from percept_training.pose import parts
from percept_training.trial.pose import Pose, tool_pose


def _block(size: Array) -> Array:
    return meshes.block([0, 0, 0], size)


def packaged(rng: Random) -> parts.Pieces:
    """A box, a can, a hexagonal bar, a wedge or a tub, with a face that a 20 mm cup can seal on."""
    length, width, height = rng.uniform([0.05, 0.034, 0.025], [0.1, 0.06, 0.045])
    match rng.integers(6):
        case 0:
            return [meshes.lathe([(0.018 + width / 5, 0), (0.018 + width / 5, length)], 32)]
        case 1:
            return [meshes.lathe([(0.032, 0), (0.032, height)], 6)]
        case 2:
            return [
                meshes.prism(
                    shapely.Polygon([(0, 0), (length, 0), (0.8 * length, width), (0.1 * length, width)]), 0, height
                )
            ]
        case 3:
            return [meshes.lathe([(0.024, 0), (0.02 + width / 5, height)], 32)]
    return [_block(np.array([length, width, height]))]


def irregular(rng: Random) -> parts.Pieces:
    """One of PyBullet's thousand random shapes, each a few convex lumps, at 60 to 100 mm."""
    number = f"{rng.integers(1000):03}"
    corners: list[list[float]] = []
    pieces: list[list[list[list[float]]]] = []
    for kind, *words in filter(
        None,
        map(
            str.split,
            Path(pybullet_data.getDataPath(), "random_urdfs", number, f"{number}.obj").read_text().splitlines(),
        ),
    ):
        if kind == "o":
            pieces.append([])
        elif kind == "v":
            corners.append([float(word) for word in words])
        elif kind == "f":
            pieces[-1].append([corners[int(word.split("/")[0]) - 1] for word in words])
    scale = rng.uniform(0.06, 0.1) / np.ptp(corners, axis=0).max()
    return [scale * np.array(piece) for piece in pieces]


def mixed(rng: Random) -> parts.Pieces:
    return packaged(rng) if rng.random() < 0.6 else irregular(rng)


def _around_z(centre: list[float], reach: float, angles: list[float]) -> list[Pose]:
    """Across a round part, with the fingertips `reach` past its axis, and the approach turned towards that axis."""
    approaches = [np.array([0, np.cos(angle), np.sin(angle)]) for angle in angles]
    return [tool_pose(centre + reach * approach, [1, 0, 0], approach) for approach in approaches]


def _connecting_rod() -> list[tuple[Pose, int]]:
    """Across the shank and the eyes from a flat side, square on and leaning; and by the big eye's wall."""
    places = [(0.04, 2), (0.06, 1), (0.025, 1), (0.08, 0), (0.0, -1), (0.1, -1)]
    grasps = [
        (
            tool_pose([x, 0, 0.003 - 0.01 * abs(np.sin(lean))], [0, 1, 0], [np.sin(lean), 0, np.cos(lean)]),
            priority - (lean != 0),
        )
        for x, priority in places
        for lean in (0, 0.4, -0.4)
    ]
    edge_on = [(tool_pose([x, 0.003, 0], [0, 0, 1], [0, 1, 0]), 0) for x in (0.0, 0.04)]
    return grasps + edge_on + [(tool_pose([-0.018, 0, 0.003], [1, 0, 0], [0, 0, 1]), -1)]


def _billet() -> list[tuple[Pose, int]]:
    """Across its middle and near an end, and along its axis for one that stands."""
    ends = [(pose, 0) for pose in _around_z([0, 0, 0.015], 0.003, [0, 0.5, -0.5, 1.2])]
    return [(pose, 1) for pose in _around_z([0, 0, 0.04], 0.005, [0, 0.5])] + ends


def _bushing() -> list[tuple[Pose, int]]:
    """From the side, across the sleeve, its end, the flange or its length; and from either end."""
    side = [(pose, 1) for pose in _around_z([0, 0, 0.022], 0.006, [0, 0.5, -0.5])]
    ends = [
        tool_pose([0, 0, z], [1, 0, 0], [0, np.sin(lean), way * np.cos(lean)])
        for z, way in ((0.02, -1), (0.014, 1))
        for lean in (0, 0.45)
    ]
    others = [*_around_z([0, 0, 0.035], 0.004, [0, 0.3]), *_around_z([0, 0, 0.004], 0.004, [0, -0.3])]
    others.append(tool_pose([0, -0.002, 0.02], [0, 0, 1], [0, 1, 0]))
    return side + [(pose, 0) for pose in ends + others]


def _bracket() -> list[tuple[Pose, int]]:
    """By either leg, through its thickness or across its width, square on and leaning; and across the corner."""
    poses = []
    for along, through, length in ((np.eye(3)[2], np.eye(3)[0], 0.045), (np.eye(3)[0], np.eye(3)[2], 0.07)):
        across, middle = np.eye(3)[1], 0.002 * through + [0, 0.02, 0]
        for lean in (0, 0.5, -0.5):
            cos, sin, near_end = np.cos(lean), np.sin(lean), middle + (length - 0.018) * along
            poses.append(tool_pose(near_end, through, sin * across - cos * along))
            poses.append(tool_pose(near_end, across, sin * through - cos * along))
            for way, place in ((1, 0.03), (-1, 0.03), (1, length - 0.008), (-1, length - 0.008)):
                poses.append(tool_pose(middle + place * along, through, way * cos * across + sin * along))
        poses.append(tool_pose(middle + 0.02 * along + 0.006 * through, across, through))
    return [(pose, 0) for pose in [*poses, tool_pose([0.012, 0.02, 0.012], [0, 1, 0], [0.5**0.5, 0, 0.5**0.5])]]


# For each machined part: tool poses in its frame, with their priorities.
TAUGHT = {"billet": _billet(), "bushing": _bushing(), "connecting-rod": _connecting_rod(), "bracket": _bracket()}

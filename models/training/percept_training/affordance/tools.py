"""Tool meshes whose faces carry a label for each side, and the ways in which they lie on a table."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from percept_training import meshes, resting
from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError

FACE = np.dtype([("count", "u1"), ("corners", "<i4", 3), ("labels", "u1", 2)])
HEADER = re.compile(
    rb"binary_little_endian.*element vertex (\d+).*element face (\d+).*label_back\nend_header\n", re.DOTALL
)
WORKING_LABELS = (2, 3, 4, 5, 6)  # the end of a tool that does its job
RESTS = 12


@dataclass(frozen=True)
class Tool:
    triangles: Array
    labels: Array  # for each triangle: the side from which it runs counter-clockwise, and the other
    down_directions: Array  # the directions that can point down
    probabilities: Array
    steel: float = 0.15  # the chance that it is all steel


def lying(parts: list[tuple[Array, int]], steel: float = 0.0) -> Tool:
    """From triangles that already have z up, with a label for each group."""
    labels = np.concatenate([np.full((len(solid), 2), label, np.uint8) for solid, label in parts])
    return Tool(np.concatenate([solid for solid, _ in parts]), labels, np.array([[0, 0, -1]]), np.ones(1), steel)


def labels_seen(triangles: Array, labels: Array, towards: Array) -> Array:
    """Each triangle's label on the side that rays in these directions meet."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.where((normals * towards).sum(axis=-1) < 0, labels[:, 0], labels[:, 1])


def _working_area(triangles: Array, labels: Array, down: Array) -> float:
    upright = meshes.moved(triangles, resting.frame_along(-down, 0))
    low, high = upright.min(axis=(0, 1)), upright.max(axis=(0, 1))
    x, y = np.meshgrid(*(np.arange(low[axis], high[axis], 0.003) for axis in (0, 1)))
    hits = meshes.Caster(upright).cast(np.dstack([x, y, np.full(x.shape, high[2] + 1)]), np.array([0, 0, -1]))
    return float(
        np.isin(np.append(labels_seen(upright, labels, np.array([0, 0, -1])), 0)[hits.triangle], WORKING_LABELS).sum()
    )


def plain_solid(triangles: Array) -> Tool:
    """One with no part to use."""
    return Tool(triangles, np.zeros((len(triangles), 2), np.uint8), *resting.resting_faces(triangles))


def read_tool(rng: Random, path: Path) -> Tool:
    """People leave a tool on a broad side, with its working end up."""
    content = path.read_bytes()
    header = HEADER.search(content, endpos=1000)
    if not header or len(content) != header.end() + 12 * int(header[1]) + FACE.itemsize * int(header[2]):
        raise DatasetError(f"{path}: expected a binary PLY of x, y, z and triangles with label_front and label_back")
    vertices = np.frombuffer(content, "<f4", 3 * int(header[1]), header.end()).reshape(-1, 3).astype(np.float64)
    faces = np.frombuffer(content, FACE, offset=header.end() + 12 * int(header[1]))
    triangles, labels = vertices[faces["corners"]], faces["labels"]
    down_directions, shares = resting.resting_faces(triangles)
    down_directions = np.vstack([[0, 0, -1], down_directions[rng.choice(len(down_directions), RESTS, p=shares)]])
    probabilities = np.array([_working_area(triangles, labels, down) + 1 for down in down_directions]) ** 3
    return Tool(triangles, labels, down_directions, probabilities / probabilities.sum())

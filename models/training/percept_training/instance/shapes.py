"""A library of everyday and industrial shapes, each lying or standing as it would on a table, with z up."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import open3d
import shapely

from percept_training import meshes
from percept_training.affordance import utensils
from percept_training.arrays import Array, Random

SURFACE_POINTS = 1200
MESH_TRIANGLES = 900
LYING = meshes.rotation([0, np.pi / 2, 0])


@dataclass(frozen=True)
class Shape:
    triangles: Array  # about the middle of its bounds
    points: Array  # spread over its surface
    face: Array  # of each triangle: which of six sides of a cube its texture is projected from
    uv: Array  # of each corner, in 0..1
    printed: float  # how often it carries print
    finishes: tuple[float, ...]  # how often it is all steel, dark, or clear
    steel: Array  # of each triangle: it is steel even when the rest is not


def _box(rng: Random, size: Array) -> Array:
    """With bevelled edges, which are all that parts packed boxes."""
    bevel = min(rng.uniform(0.0008, 0.004), size.min() / 4)
    corner = rng.choice([bevel, bevel, min(size[:2]) * rng.uniform(0.05, 0.3)])
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, 3)).ravel() * np.pi / 2
    signs = np.repeat([[1, 1], [-1, 1], [-1, -1], [1, -1]], 3, axis=0)
    ring = signs * (size[:2] / 2 - corner) + corner * np.column_stack([np.cos(angles), np.sin(angles)])
    inset = 1 - 2 * bevel / size[:2]
    levels = [(0, 0), (inset, 0), (1, bevel), (1, size[2] - bevel), (inset, size[2]), (0, size[2])]
    return meshes.skin(np.array([np.column_stack([ring * share, np.full(12, z)]) for share, z in levels]))


def carton(rng: Random) -> Array:
    return _box(rng, rng.permutation([rng.uniform(0.06, 0.26), rng.uniform(0.04, 0.18), rng.uniform(0.025, 0.1)]))


def slab(rng: Random) -> Array:
    """Books, telephones, keyboards."""
    length = rng.uniform(0.07, 0.36)
    return _box(rng, np.array([length, length * rng.uniform(0.25, 0.8), rng.uniform(0.007, 0.035)]))


def _perhaps_lying(rng: Random, triangles: Array) -> Array:
    return meshes.moved(triangles, LYING) if rng.random() < 0.35 else triangles


def can(rng: Random) -> Array:
    radius, height, lip = rng.uniform(0.022, 0.06), rng.uniform(0.03, 0.24), rng.choice([0, 0.004])
    profile = [(radius, 0), (radius, height), (radius - 0.003, height), (radius - 0.004, height - lip)]
    return _perhaps_lying(rng, meshes.lathe(profile, 24))


def gable_carton(rng: Random) -> Array:
    half, height, roof = rng.uniform([0.028, 0.09, 0.02], [0.045, 0.21, 0.04])
    square = half * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    levels = [([0, 0], 0), ([1, 1], 0), ([1, 1], height), ([1, 0.03], height + roof), ([1, 0], height + roof + 0.015)]
    body = meshes.skin(np.array([np.column_stack([square * share, np.full(4, z)]) for share, z in levels]))
    return np.concatenate([body, meshes.lathe([(0.014, 0), (0.014, roof)], 10) + np.array([0, half / 2, height])])


def bottle(rng: Random) -> Array:
    radius, height, neck, shoulder = rng.uniform([0.02, 0.09, 0.25, 0.5], [0.048, 0.28, 0.8, 0.8])
    radii = radius * np.array([0.9, 1, rng.uniform(0.8, 1.05), 1, 0.9, neck, neck, neck + 0.08, neck + 0.08])
    heights = height * np.array([0, 0.04, shoulder / 2, shoulder, shoulder + 0.04, 0.87, 0.9, 0.9, 1])
    body = meshes.lathe(list(zip(radii, heights, strict=True)), 20) * [1, rng.choice([1, 1, 0.6]), 1]
    return _perhaps_lying(rng, body)


def vessel(rng: Random) -> Array:
    """Cups, mugs, bowls and plates."""
    wide = rng.random() < 0.4
    radius, height, foot = rng.uniform(
        *(([0.05, 0.02, 0.4], [0.1, 0.08, 0.7]) if wide else ([0.03, 0.06, 0.7], [0.055, 0.14, 1]))
    )
    outside = [(radius * (foot + (1 - foot) * share**0.6), height * share) for share in (0, 0.15, 0.5, 1)]
    body = meshes.lathe([*outside, *((r - 0.004, max(z, 0.005)) for r, z in outside[::-1])], 24)
    if wide or rng.random() < 0.4:
        return body
    arc = np.linspace(-1.8, 1.8, 8)
    path = np.column_stack([radius + 0.026 * np.cos(arc), height * (0.5 + 0.3 * np.sin(arc)), 0 * arc])
    return np.concatenate([body, meshes.tube(path, 0.006)[..., [0, 2, 1]]])


def plate(rng: Random) -> Array:
    radius, height, well = rng.uniform([0.07, 0.012, 0.5], [0.15, 0.04, 0.8])
    outside = [(well * radius, 0), ((well + 0.12) * radius, 0.75 * height), (radius, height)]
    return meshes.lathe([*outside, *((r - 0.002, z + 0.004) for r, z in outside[::-1])], 32)


def _lump(rng: Random, half_size: Array, squareness: float, roughness: float) -> Array:
    latitude, longitude = np.meshgrid(np.linspace(-np.pi / 2, np.pi / 2, 13), np.arange(20) * np.pi / 10, indexing="ij")
    sphere = np.dstack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)])
    points = sphere / np.linalg.norm(sphere, squareness, axis=2, keepdims=True)
    for frequency in (2, 4, 8):
        points += roughness / frequency * np.sin(points @ rng.normal(0, frequency, (3, 3)) + rng.uniform(0, 7, 3))
    return meshes.skin(points * half_size)


def fruit(rng: Random) -> Array:
    return _lump(rng, rng.uniform(0.022, 0.05) * rng.uniform([1, 0.85, 0.8], [1.5, 1, 1]), 2, rng.uniform(0, 0.08))


def bag(rng: Random) -> Array:
    return _lump(
        rng, rng.uniform([0.05, 0.035, 0.008], [0.13, 0.09, 0.04]), rng.uniform(2.5, 6), rng.uniform(0.08, 0.4)
    )


def rod(rng: Random) -> Array:
    """Pens, screwdrivers, bolts and bananas."""
    radius, length = 0.004 * 4.5 ** rng.random(), rng.uniform(0.08, 0.22)
    radii = radius * np.repeat(rng.choice([1, 1, 0.8, 0.45], 3), 3) * [0.6, 1, 1, 1, 1, 1, 1, 1, 0.4]
    heights = length * np.array([0, 0.05, 0.3, 0.31, 0.5, 0.68, 0.7, 0.9, 1])
    body = meshes.moved(meshes.lathe(list(zip(radii, heights, strict=True)), 10), LYING)
    body[..., 1] += rng.choice([0, 0, 0, 1.0]) * (body[..., 0] - length / 2) ** 2 / length
    return body


def pen(rng: Random) -> Array:
    radii = rng.uniform(0.004, 0.009) * utensils.rounded(rng.uniform(0.02, 0.15)) * utensils.rounded(0.02)[::-1]
    return utensils.rod(0, rng.uniform(0.11, 0.17), radii, radii)


def bracket(rng: Random) -> Array:
    """Plates, rings and extrusions."""
    path = np.cumsum(rng.uniform(-0.06, 0.06, (rng.integers(2, 5), 2)), axis=0)
    outline: shapely.geometry.base.BaseGeometry = shapely.LineString(path).buffer(
        rng.uniform(0.006, 0.022), 3, cap_style=rng.choice(["round", "square"])
    )
    if rng.random() < 0.5:
        eye, radius = shapely.Point(path[0]), rng.uniform(0.02, 0.05)
        outline = eye.buffer(radius, int(rng.choice([2, 5]))).union(outline if rng.random() < 0.5 else eye.buffer(0.01))
        outline = outline.difference(eye.buffer(radius * rng.uniform(0.4, 0.85), 5))
    return meshes.prism(outline, 0, rng.uniform(0.004, 0.045))


def assembly(rng: Random) -> Array:
    """Toys, appliances and castings: a few solids grown together."""
    parts, centre = [], np.zeros(3)
    for _ in range(rng.integers(2, 5)):
        part = (carton, can, fruit, rod)[rng.integers(4)](rng) * rng.uniform(0.4, 0.8)
        part = part - part.mean(axis=(0, 1))
        parts.append(meshes.moved(part, meshes.rotation(np.eye(3)[rng.integers(3)] * np.pi / 2), centre))
        centre = 0.85 * (parts[0].reshape(-1, 3)[rng.integers(3 * len(parts[0]))])
    return np.concatenate(parts)


def screen(rng: Random) -> Array:
    """A panel on a foot, or an open laptop."""
    width = rng.uniform(0.22, 0.5)
    height = width * rng.uniform(0.55, 0.72)
    panel = meshes.moved(_box(rng, np.array([width, 0.016, height])), meshes.rotation([-rng.uniform(0, 0.4), 0, 0]))
    if rng.random() < 0.5:
        base = meshes.moved(_box(rng, np.array([width, height, 0.016])), None, [0, -height / 2, 0])
        return np.asarray(np.concatenate([panel, base]) * min(1.0, 0.38 / width))
    neck, foot = _box(rng, np.array([0.04, 0.03, 0.1])), _box(rng, np.array([0.15, 0.12, 0.012]))
    return np.concatenate([meshes.moved(panel, None, [0, -0.01, 0.06]), neck, foot])


# Each kind's share of the library, and how often it carries print.
KINDS: dict[Callable[[Random], Array], tuple[int, float]] = {
    carton: (20, 0.8),
    slab: (9, 0.8),
    can: (11, 0.7),
    bottle: (7, 0.6),
    vessel: (7, 0.35),
    fruit: (6, 0.05),
    bag: (7, 0.7),
    rod: (10, 0.2),
    bracket: (5, 0.05),
    assembly: (7, 0.2),
    screen: (2, 0.3),
    gable_carton: (2, 0.9),
    plate: (3, 0.15),
    pen: (4, 0.15),
}
# How often a kind is steel, dark and clear.
FINISHES: dict[Callable[[Random], Array], tuple[float, ...]] = {
    slab: (0.04, 0.2, 0),
    bottle: (0.03, 0.05, 0.12),
    vessel: (0.06, 0.08, 0.16),
    bracket: (0.4, 0.1, 0),
    screen: (0.03, 0.7, 0),
    pen: (0.05, 0.2, 0),
}
USUAL_FINISHES = (0.04, 0.05, 0)


def _finished(
    rng: Random, triangles: Array, printed: float, finishes: tuple[float, ...], steel: Array | None = None
) -> Shape:
    steel = np.zeros(len(triangles), bool) if steel is None else steel
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    triangles = (triangles - (low + high) / 2).astype(np.float32)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1).astype(np.float64)
    triangles, normals, areas, steel = (values[areas > 1e-12] for values in (triangles, normals, areas, steel))
    chosen = triangles[rng.choice(len(areas), SURFACE_POINTS, p=areas / areas.sum())]
    points = (chosen * rng.dirichlet([0.7] * 3, SURFACE_POINTS)[..., None]).sum(axis=1)
    axis = np.abs(normals).argmax(axis=1)
    # The longer direction comes first on every side, so that a band of colour goes all the way round.
    order = np.argsort(low - high)
    across = np.array([order[order != own] for own in range(3)])[axis]
    uv = np.take_along_axis(triangles / (high - low) + 0.5, across[:, None], axis=2).astype(np.float32)
    face = 2 * axis + (triangles.mean(axis=1)[np.arange(len(axis)), axis] > 0)
    return Shape(triangles, points, face, uv, printed, finishes, steel)


def _utensil(rng: Random) -> Shape:
    kinds = [*utensils.KINDS, utensils.spoon_or_fork, utensils.spoon_or_fork]
    tool = kinds[rng.integers(len(kinds))](rng)
    return _finished(rng, tool.triangles, 0.05, (tool.steel, 0.1, 0), tool.labels[:, 0] != utensils.GRASP)


def _simplified(path: Path) -> Array:
    mesh = open3d.io.read_triangle_mesh(path).simplify_quadric_decimation(MESH_TRIANGLES)
    return np.asarray(np.asarray(mesh.vertices)[np.asarray(mesh.triangles)])


class Library:
    def __init__(self, rng: Random, mesh_folder: Path, each: int = 30) -> None:
        self.by_kind = {
            kind: [_finished(rng, kind(rng), printed, FINISHES.get(kind, USUAL_FINISHES)) for _ in range(each * share)]
            for kind, (share, printed) in KINDS.items()
        }
        self.tools = [
            _finished(rng, _simplified(path), 0.1, (0.25, 0.1, 0)) for path in sorted(mesh_folder.rglob("*.ply"))
        ]
        self.utensils = [_utensil(rng) for _ in range(10 * each)]
        self.all = [shape for shapes in self.by_kind.values() for shape in shapes] + 3 * self.tools + self.utensils

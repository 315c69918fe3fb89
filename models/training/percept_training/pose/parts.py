"""Machined parts, in metres. Each comes as pieces whose convex hulls stand for it in the physics."""

from collections.abc import Callable

import numpy as np
import shapely

from percept_training import meshes
from percept_training.arrays import Array, Random

Pieces = list[Array]


def _disc(x: float, y: float, radius: float) -> shapely.Polygon:
    return shapely.Point(x, y).buffer(radius, 6)


def bracket(length: float = 0.07, height: float = 0.045, width: float = 0.04, wall: float = 0.004) -> Pieces:
    """An angle with two holes in its long leg, and one off the middle of the other."""
    long = shapely.box(0, 0, length, width) - _disc(0.8 * length, width / 2, width / 8)
    long -= _disc(0.45 * length, width / 2, width / 8)
    short = shapely.box(wall, 0, height, width) - _disc(0.65 * height, 0.35 * width, width / 6)
    return [meshes.prism(long, 0, wall), meshes.prism(short, 0, wall)[..., ::-1]]


def bushing(length: float = 0.04, radius: float = 0.016, bore: float = 0.01, flange: float = 0.023) -> Pieces:
    hole = _disc(0, 0, bore)
    return [
        meshes.prism(_disc(0, 0, flange) - hole, 0, length / 7),
        meshes.prism(_disc(0, 0, radius) - hole, length / 7, length),
    ]


def connecting_rod(length: float = 0.1, big: float = 0.021, small: float = 0.012, thickness: float = 0.014) -> Pieces:
    taper = shapely.Polygon([(0, -0.5 * big), (length, -0.5 * small), (length, 0.5 * small), (0, 0.5 * big)])
    shank = taper - (_disc(0, 0, 0.9 * big) | _disc(length, 0, 0.9 * small))
    return [
        meshes.prism(_disc(0, 0, big) - _disc(0, 0, 0.7 * big), -thickness / 2, thickness / 2),
        meshes.prism(shank, -thickness / 4, thickness / 4),
        meshes.prism(_disc(length, 0, small) - _disc(length, 0, 0.6 * small), -thickness / 2, thickness / 2),
    ]


def billet(length: float = 0.08, radius: float = 0.015) -> Pieces:
    return [meshes.lathe([(radius, 0), (radius, length)])]


def heat_sink(fins: int = 8, pitch: float = 0.012, length: float = 0.07, height: float = 0.025) -> Pieces:
    solids = [meshes.block([0, 0, 0], [pitch * (fins - 0.7), length, height / 5])]
    solids += [meshes.block([pitch * i, 0, height / 5], [pitch * (i + 0.3), length, height]) for i in range(fins)]
    return [np.concatenate(solids)]


def plate(rng: Random) -> Pieces:
    """A flat part with a notched outline, holes, and perhaps a raised level with a pocket."""
    length, width, thickness = rng.uniform([0.07, 0.045, 0.002], [0.14, 0.09, 0.009])
    size = np.array([length, width])
    outline: shapely.geometry.base.BaseGeometry = shapely.box(0, 0, length, width)
    for corner in rng.permutation([[0, 0], [1, 0], [1, 1], [0, 1]])[: rng.integers(1, 4)]:
        (x, y), (dx, dy) = corner * size, rng.uniform(0.15, 0.48, 2) * size
        diamond = shapely.Polygon([(x - dx, y), (x, y - 2 * dy), (x + dx, y), (x, y + 2 * dy)])
        outline -= shapely.box(x - dx, y - dy, x + dx, y + dy) if rng.random() < 0.6 else diamond
    for x, y in rng.uniform(0.12, 0.88, (rng.integers(5), 2)) * size:
        outline -= _disc(x, y, rng.uniform(0.002, 0.007))
    solids = [meshes.prism(outline, 0, thickness)]
    low = rng.uniform(0, 0.4, 2) * size
    raised = outline & shapely.box(low[0], -1, rng.choice([0.7, 1]) * length, rng.choice([0.6, 1]) * width)
    raised -= (
        shapely.box(*(low + 0.01), *(low + 0.01 + rng.uniform(0.1, 0.4, 2) * size))
        if rng.random() < 0.6
        else _disc(9, 9, 1)
    )
    if rng.random() < 0.75:
        solids.append(meshes.prism(raised, thickness, thickness + rng.uniform(0.003, 0.012)))
    return [np.concatenate(solids)]


STANDARD: dict[str, Callable[[], Pieces]] = {
    "bracket": bracket,
    "bushing": bushing,
    "connecting-rod": connecting_rod,
    "billet": billet,
}


def random_part(rng: Random, kind: int) -> Pieces:
    """Of one of the families above, with other proportions."""
    match kind % 8:
        case 0:
            return bracket(*rng.uniform([0.05, 0.025, 0.025, 0.002], [0.11, 0.07, 0.06, 0.008]))
        case 1:
            radius = rng.uniform(0.013, 0.028)
            return bushing(rng.uniform(0.02, 0.07), radius, *radius * rng.uniform([0.4, 1], [0.85, 1.6]))
        case 2:
            return connecting_rod(*rng.uniform([0.07, 0.016, 0.009, 0.008], [0.15, 0.03, 0.016, 0.022]))
        case 3:
            return billet(*rng.uniform([0.04, 0.01], [0.13, 0.025]))
        case 4:
            return heat_sink(int(rng.integers(5, 10)), *rng.uniform([0.008, 0.05, 0.015], [0.015, 0.1, 0.035]))
    return plate(rng)

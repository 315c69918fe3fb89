"""Things that share a table with tools, and have no handle or blade."""

import numpy as np

from percept_training import meshes
from percept_training.affordance.tools import Tool, lying, plain_solid
from percept_training.affordance.utensils import ALONG, rod, rounded
from percept_training.arrays import Random
from percept_training.instance import shapes

WRAP_GRASP = 7


def _box(rng: Random) -> Tool:
    size = rng.uniform(0.02, [0.09, 0.07, 0.1])
    return plain_solid(meshes.block(-size * [1, 1, 0], size))


def _dome(rng: Random) -> Tool:
    radius, angles = rng.uniform(0.02, 0.07), np.linspace(0, np.pi / 2, 12)
    return lying([(meshes.lathe([(radius * np.cos(angle), radius * np.sin(angle)) for angle in angles]), 0)])


def _slab(rng: Random) -> Tool:
    """A book or, with keys, a keyboard or a remote control."""
    size = rng.uniform([0.06, 0.02, 0.004], [0.22, 0.1, 0.03])
    parts = [(meshes.block(-size * [1, 1, 0], size), 0)]
    if rng.random() < 0.5:
        key = meshes.block([0, 0, size[2]], [0.015, 0.015, size[2] + 0.005])
        columns, rows = (np.arange(0.006 - half, half - 0.018, 0.019) for half in size[:2])
        parts += [(key + np.array([x, y, 0]), 0) for x in columns for y in rows]
    return lying(parts)


def _fruit(rng: Random) -> Tool:
    length = rng.uniform(0.05, 0.19)
    radii = rng.uniform(0.016, 0.04 if length < 0.11 else 0.022) * rounded(0.45) * rounded(0.45)[::-1]
    return lying([(rod(0, length, radii, radii, rng.uniform(0, 5) * length**2 * ALONG * (1 - ALONG)), 0)])


def _pen(rng: Random) -> Tool:
    radii = rng.uniform(0.004, 0.01) * rounded(rng.uniform(0.02, 0.15)) * rounded(0.02)[::-1]
    return lying([(rod(0, rng.uniform(0.11, 0.16), radii, radii), 0)])


def _can(rng: Random) -> Tool:
    radius, height = rng.uniform([0.025, 0.08], [0.04, 0.22])
    solid = meshes.lathe([(radius, 0), (radius, height)])
    is_side = np.ptp(solid[..., 2], axis=1) > 0
    return lying([(solid[is_side], WRAP_GRASP), (solid[~is_side], 0)])


def _goods(rng: Random) -> Tool:
    kinds = (shapes.carton, shapes.gable_carton, shapes.gable_carton, shapes.bag, shapes.screen, shapes.fruit)
    return lying([(kinds[rng.integers(len(kinds))](rng), 0)])


KINDS = (_box, _goods, _goods, _dome, _slab, _slab, _fruit, _pen, _can)

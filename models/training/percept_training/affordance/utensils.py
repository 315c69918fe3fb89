"""Knives, scissors, spoons and forks of random proportions. Each lies along x with z up, in metres.

Collections of meshes hold few of the flat steel kinds, which a depth camera hardly sees.
"""

import numpy as np

from percept_training import meshes
from percept_training.affordance.tools import Tool, lying
from percept_training.arrays import Array, Random

GRASP, CUT, SCOOP = 1, 2, 3
ALONG = (1 - np.cos(np.linspace(0, np.pi, 18))) / 2  # from 0 to 1, closest at the ends


def rod(
    start: float, end: float, half_width: Array, half_thickness: Array | float, middle: Array | float = 0.0
) -> Array:
    """Elliptical sections at ALONG, whose centres are `middle` to one side."""
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)[:, None]
    axes = start + (end - start) * ALONG, middle + half_width * np.cos(angles), half_thickness * np.sin(angles)
    return meshes.skin(np.stack(np.broadcast_arrays(*axes), axis=-1).transpose(1, 0, 2))


def rounded(share: float, power: float = 0.5) -> Array:
    """1, but for the last share of ALONG, where it falls to 0: along an ellipse, or to a point as `power` nears 1."""
    return np.asarray((1 - np.clip((ALONG - 1 + share) / share, 0, 1) ** 2 + 1e-4) ** power)


def _handle(rng: Random, length: float, neck: float, widest: float, half_thickness: float) -> Array:
    """From the origin towards -x."""
    widths = np.interp(ALONG, [0, 0.1, rng.uniform(0.4, 0.9), 1], [neck * rng.uniform(1, 1.3), neck, widest, widest])
    end = rounded(rng.uniform(0.03, 0.15))
    return rod(0, -length, widths * end, half_thickness * end, rng.normal(0, 0.002) * ALONG**2)


def _blade(rng: Random, length: float, heel: float, widest: float, tip: Array, back: float) -> Array:
    """Its back runs nearly straight, at y = `back`."""
    widths = np.interp(ALONG, [0, rng.uniform(0.02, 0.2), 0.6, 1], [heel, widest * rng.uniform(0.7, 1), widest, widest])
    drop = rng.uniform(0, 0.9) * widths * (1 - tip)
    return rod(0, length, widths * tip, 0.0008, back - widths * tip - drop + rng.normal(0, 0.002) * ALONG**2)


def table_knife(rng: Random) -> Tool:
    length, share, blade = rng.uniform(0.17, 0.24), rng.uniform(0.42, 0.58), rng.uniform(0.0075, 0.0115)
    widest = blade * rng.uniform(0.55, 1)
    neck = widest * rng.uniform(0.5, 0.9)
    tip = rounded(rng.uniform(0.1, 0.5), rng.uniform(0.4, 0.7))
    handle = _handle(rng, share * length, neck, widest, rng.uniform(0.0015, 0.005))
    return lying([(handle, GRASP), (_blade(rng, (1 - share) * length, neck, blade, tip, neck), CUT)], steel=0.7)


def kitchen_knife(rng: Random) -> Tool:
    length, widest = rng.uniform(0.07, 0.21), rng.uniform(0.008, 0.013)
    blade, neck = max(length * rng.uniform(0.06, 0.12), 0.006), widest * rng.uniform(0.7, 1)
    tip = rounded(rng.uniform(0.2, 0.8), rng.uniform(0.7, 1))
    handle = _handle(rng, rng.uniform(0.09, 0.13), neck, widest, rng.uniform(0.004, 0.01))
    return lying([(handle, GRASP), (_blade(rng, length, blade * rng.uniform(0.6, 1), blade, tip, neck), CUT)], 0.2)


def scissors(rng: Random) -> Tool:
    """The pivot is the origin."""
    is_steel, size = rng.random() < 0.45, rng.uniform(0.7, 1.2)
    radius = rng.uniform(0.0018, 0.003) if is_steel else rng.uniform(0.003, 0.0055)
    length, shank, width = size * rng.uniform([0.065, 0.02, 0.004], [0.11, 0.05, 0.007])
    opening, tip = rng.uniform(0, 0.03 if rng.random() < 0.75 else 0.4), rounded(rng.uniform(0.6, 1), 0.7)
    parts, turn, bow = [], np.linspace(0, 2 * np.pi, 21), size * rng.uniform([0.014, 0.01], [0.026, 0.015])
    for side in (1, -1):
        long, short = bow * [rng.uniform(1, 1.4) if side < 0 and rng.random() < 0.4 else 1, 1]
        aside = side * (short + radius * rng.uniform(0.8, 1.5))
        ring = np.column_stack([long * (np.cos(turn) - 1) - shank, short * np.sin(turn) + aside, 0 * turn])
        half = [
            (meshes.tube(ring, radius), GRASP),
            (rod(-0.01, -shank - radius, 0 * ALONG + 1.3 * radius, radius, 0.75 * aside * ALONG), GRASP),
            (rod(-0.012, length, width * tip, 0.0012, -side * 0.3 * width * tip), CUT),
        ]
        parts += [(meshes.moved(solid, meshes.rotation([0, 0, -side * opening])), label) for solid, label in half]
    return lying(parts, steel=float(is_steel))


def spoon_or_fork(rng: Random) -> Tool:
    length, head, half = rng.uniform(0.65, 1.1) * rng.uniform([0.12, 0.05, 0.016], [0.15, 0.07, 0.022])
    parts = [(_handle(rng, length, rng.uniform(0.002, 0.004), rng.uniform(0.005, 0.009), 0.002), GRASP)]
    oval = np.sqrt(np.maximum(1 - (2 * ALONG - 1) ** 2, 0.02))
    if rng.random() < 0.5:
        parts.append((rod(0, head, half * oval, 0.003 * oval), SCOOP))
    else:
        parts.append((rod(0, head / 2, 0.65 * half * np.maximum(oval, ALONG > 0.5), 0.002), SCOOP))
        for aside in np.linspace(-0.55, 0.55, 4) * half:
            parts.append((rod(0.45 * head, 1.1 * head, 0.0017 * rounded(0.6), 0.001, aside), SCOOP))
    return lying(parts, steel=0.65)


KINDS = (table_knife, table_knife, kitchen_knife, scissors, scissors, spoon_or_fork)

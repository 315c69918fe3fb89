"""What may block a door: leaves, bars, and things left in the opening.

Each is made with its leading edge at x = 0 and the rest at positive x, and with its front at z = 0.
"""

import numpy as np
import shapely
from shapely import affinity

from percept_training import meshes
from percept_training.arrays import Array, Random
from percept_training.cell.shapes import cut_out

REACH = 0.8  # metres: far enough to end beyond the opening


def _leaf(rng: Random, style: str) -> list[Array]:
    parts = [meshes.block([0, -REACH, 0], [REACH, REACH, 0.004])]
    edge, half = rng.uniform(0.02, 0.12), rng.uniform(0.05, 0.2)
    if style == "pierced leaf":
        grid = rng.uniform(0.04, 0.12, 2)
        hole = shapely.simplify(cut_out(rng, *grid * rng.uniform(0.25, 0.46)), 0.002)
        spots = np.mgrid[grid[0] : REACH - grid[0] : grid[0], -0.3 : 0.3 : grid[1]].reshape(2, -1).T
        holes = shapely.union_all([affinity.translate(hole, *spot) for spot in spots])
        return [meshes.prism(shapely.box(0, -REACH, REACH, REACH) - holes, 0, 0.004)]
    if style == "panelled leaf":
        pitch = rng.uniform(0.1, 0.3)
        panels = [shapely.box(x, -half, x + 0.8 * pitch, half) for x in np.arange(edge, REACH - pitch, pitch)]
        parts.append(meshes.prism(shapely.union_all(panels), -0.004, 0))
    elif style == "handled leaf":
        parts.append(meshes.block([edge, -half, -0.012], [edge + rng.uniform(0.01, 0.04), half, 0]))
    elif style == "slatted leaf":
        pitch = rng.uniform(0.025, 0.07)
        slats = [shapely.box(x, -REACH, x + 0.7 * pitch, REACH) for x in np.arange(0, REACH - pitch, pitch)]
        parts.append(meshes.prism(shapely.union_all(slats), -0.005, 0))
    elif style == "windowed leaf":
        window = shapely.box(edge + 0.03, -half, edge + rng.uniform(0.1, 0.35), half).buffer(0.02)
        parts += [meshes.prism(window, -0.002, 0), meshes.prism(window.buffer(0.008) - window, -0.006, 0)]
    return parts


def _bar(rng: Random, style: str) -> list[Array]:
    width = rng.uniform(0.008, 0.04)
    if style == "flat bar":
        return [meshes.block([0, -REACH, 0], [width, REACH, 0.006])]
    if style == "beads":
        half = rng.uniform(0.005, 0.018) * np.array([1, rng.uniform(0.8, 2)])
        outline = cut_out(rng, *half).simplify(0.0005)
        bead = meshes.prism(outline - outline.buffer(-rng.uniform(0.002, 0.01)), 0, 0.005)
        beads = [bead + np.array([half[0], y, 0]) for y in np.arange(-0.5, 0.5, half[1] * rng.uniform(1.5, 2.4))]
        return [np.concatenate([*beads, meshes.block([half[0] - 0.001, -REACH, 0], [half[0] + 0.001, REACH, 0.002])])]
    if style == "chain":
        ring = shapely.LineString([(0, -0.008), (0, 0.008)])
        link = affinity.translate(ring.buffer(0.011, 4) - ring.buffer(0.005, 4), 0.011)
        links = [affinity.translate(link, 0, y) for y in np.arange(-0.5, 0.5, 0.03)]
        return [meshes.prism(shapely.union_all(links), 0, 0.006)]
    radius, along = width / 2 if style == "round bar" else rng.uniform(0.004, 0.008), np.linspace(-1, 1, 20)
    sag = rng.uniform(0.05, 0.4) * along**2 if style == "cable" else 0 * along
    rod = meshes.tube(np.column_stack([radius + sag, REACH * along, np.full(20, radius)]), radius)
    return [rod, meshes.moved(rod, translation=[rng.uniform(0.04, 0.1), 0, 0])] if style == "twin bars" else [rod]


def _thing(rng: Random, style: str) -> list[Array]:
    half, length = rng.uniform(0.015, 0.06), rng.uniform(0.03, 0.1)
    if style == "bottle":
        bottle = meshes.lathe([(half / 3, 0), (half / 3, length / 2), (half, length), (half, REACH)], 20)
        return [meshes.moved(bottle, meshes.rotation([0, np.pi / 2, 0]), [0, 0, half])]
    if style == "cut-out":
        head = affinity.translate(cut_out(rng, length, half), length)
        shaft = shapely.LineString([(length, 0), (REACH, rng.normal(0, 0.1))]).buffer(half * rng.uniform(0.1, 0.8), 2)
        return [meshes.prism(shapely.union(head, shaft), 0, rng.uniform(0.003, 0.04))]
    stem = shapely.box(0.01, -rng.uniform(0.006, 0.012), REACH, 0.008)
    outlines = {
        "box": shapely.box(0, -half, REACH, half),
        "hook": shapely.union(stem, shapely.box(0, -half, 0.015, 0.008)),
        "wrench": shapely.union(stem, shapely.Point(0.025, 0).buffer(0.025, 4)) - shapely.box(0, -0.009, 0.025, 0.009),
        "wedge": shapely.Polygon([(0, 0), (length, -half), (REACH, -2 * half), (REACH, half), (length, half / 2)]),
    }
    return [meshes.prism(outlines[style], 0, rng.uniform(0.006, 0.04))]


def is_leaf(style: str) -> bool:
    return style.endswith("leaf")


def make(rng: Random, style: str) -> list[Array]:
    """Its parts, each of which may have a colour of its own."""
    if is_leaf(style):
        return _leaf(rng, style)
    return _bar(rng, style) if "bar" in style or style in ("cable", "chain", "beads") else _thing(rng, style)

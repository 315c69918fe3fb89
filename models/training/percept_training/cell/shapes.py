"""Door openings and workpieces, in metres. The test styles share no family with those for training."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely import affinity

from percept_training import meshes
from percept_training.arrays import Array, Random


@dataclass(frozen=True)
class Styles:
    doors: tuple[str, ...]
    parts: tuple[str, ...]
    patterns: tuple[str, ...]
    obstacles: tuple[str, ...]


STYLES = {
    "train": Styles(
        ("rectangle", "rounded", "ellipse", "chamfered", "trapezoid", "notched", "polygon"),
        ("stepped cylinder", "block", "lobed moulding", "ring", "cut-out"),
        ("plain", "speckle", "grain", "stripes", "dots"),
        (
            *("plain leaf", "panelled leaf", "handled leaf", "pierced leaf", "flat bar", "round bar", "cable"),
            *("beads", "box", "bottle", "hook", "cut-out"),
        ),
    ),
    "test": Styles(
        ("arch", "hexagon", "slot", "gable", "shouldered"),
        ("flanged shaft", "angle block", "ribbed moulding"),
        ("checks", "blotches", "scratches"),
        ("slatted leaf", "windowed leaf", "twin bars", "chain", "wrench", "wedge"),
    ),
}


def _ellipse(x: float, y: float) -> shapely.geometry.base.BaseGeometry:
    return affinity.scale(shapely.Point(0, 0).buffer(1, 24), x, y)


def _rounded(outline: shapely.Geometry, radius: float) -> shapely.Geometry:
    return shapely.buffer(shapely.buffer(outline, -radius), radius)


def _polygon(rng: Random, least_radius: float) -> shapely.Geometry:
    """Its corners are up to 1 from the origin."""
    corners = rng.integers(4, 11)
    angles = 2 * np.pi * (np.arange(corners) + rng.uniform(-0.3, 0.3, corners) + rng.random()) / corners
    return shapely.Polygon((rng.uniform(least_radius, 1, corners) * np.array([np.cos(angles), np.sin(angles)])).T)


def cut_out(rng: Random, x: float, y: float) -> shapely.geometry.base.BaseGeometry:
    """Any flat shape in one piece, within about x and y of the origin. It may have limbs, bites and holes."""

    def piece(size: float) -> shapely.Geometry:
        kinds = (_polygon(rng, 0.4), _ellipse(1, 1).simplify(0.01), shapely.box(-1, -1, 1, 1))
        shape = affinity.scale(kinds[rng.integers(3)], *size * rng.uniform(0.3, 1, 2))
        return affinity.translate(shape, *rng.uniform(-0.5, 0.5, 2))

    shape = shapely.union_all([piece(0.9) for _ in range(rng.integers(1, 5))])
    for _ in range(rng.integers(3)):
        bitten = shape - piece(0.45)
        shape = bitten if bitten.area > shape.area / 2 else shape
    shape = max(shapely.get_parts(shape), key=shapely.area)
    left, top, right, bottom = shape.bounds
    centred = affinity.translate(shape, -(left + right) / 2, -(top + bottom) / 2)
    fitted: shapely.geometry.base.BaseGeometry = affinity.scale(
        centred, 2 * x / (right - left), 2 * y / (bottom - top), origin=(0, 0)
    )
    return fitted


def opening(rng: Random, style: str) -> shapely.Geometry:
    x, y = rng.uniform(0.16, 0.27), rng.uniform(0.15, 0.22)
    if style == "polygon":
        return affinity.scale(_polygon(rng, 0.75), 1.3 * x, 1.3 * y)
    whole, cut, rise = shapely.box(-x, -y, x, y), rng.uniform(0.04, 0.1), rng.uniform(0.06, 0.12)
    notch = shapely.box(x - cut - 0.02, -y, x, rise - y)
    outlines = {
        "rectangle": whole,
        "rounded": _rounded(whole, cut - 0.025),
        "ellipse": _ellipse(1.1 * x, 1.1 * y),
        "chamfered": shapely.intersection(whole, _diamond(x + y - cut)),
        "trapezoid": shapely.Polygon([(cut - x, -y), (x - cut / 2, -y), (x, y), (-x, y)]),
        "notched": whole - notch,
        "arch": shapely.union(_ellipse(x, y), shapely.box(-x, 0, x, y)),
        "hexagon": shapely.Polygon(
            [(-1.15 * x, 0), (-0.6 * x, -y), (0.6 * x, -y), (1.15 * x, 0), (0.6 * x, y), (-0.6 * x, y)]
        ),
        "slot": shapely.LineString([(-x / 2.5, 0), (x / 2.5, 0)]).buffer(y, 24),
        "gable": shapely.Polygon([(-x, rise - y), (0, -y), (x, rise - y), (x, y), (-x, y)]),
        "shouldered": whole - notch - affinity.scale(notch, -1, 1, origin=(0, 0)),
    }
    return affinity.scale(outlines[style], rng.choice([-1, 1]), rng.choice([-1, 1], p=[0.25, 0.75]), origin=(0, 0))


def _diamond(radius: float) -> shapely.Geometry:
    return shapely.Polygon([(radius, 0), (0, radius), (-radius, 0), (0, -radius)])


def _stepped_cylinder(rng: Random) -> Array:
    radii = rng.uniform(0.014, 0.05, rng.integers(2, 5))
    ends = np.cumsum([0, *rng.uniform(0.015, 0.04, len(radii))])
    return meshes.lathe([(radius, z) for i, radius in enumerate(radii) for z in ends[i : i + 2]])


def _flanged_shaft(rng: Random) -> Array:
    shaft, flange, length = rng.uniform(0.012, 0.025), rng.uniform(0.035, 0.055), rng.uniform(0.06, 0.12)
    at = rng.uniform(0.1, 0.6) * length
    collar = [(shaft, at), (flange, at + 0.004), (flange, at + 0.016), (1.3 * shaft, at + 0.022)]
    return meshes.lathe([(shaft, 0), *collar, (0.7 * shaft, length + 0.01)])


def _lobed_moulding(rng: Random) -> Array:
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    waves = sum(rng.uniform(0, 0.15) * np.cos(k * angles + rng.uniform(0, 7)) for k in (2, 3, 4))
    rim = rng.uniform(0.03, 0.055) * (1 + waves) * np.array([np.cos(angles), np.sin(angles)])
    height = rng.uniform(0.02, 0.05)
    levels = [(0, 0), (0.6, 0.05), (0.85, 0.3), (0.95, 0.8), (1, 0.8), (1, 1), (0, 1)]
    return meshes.skin(np.array([np.vstack([share * rim, np.full(48, z * height)]).T for share, z in levels]))


def _plate(rng: Random, style: str) -> Array:
    x, y, z = rng.uniform(0.03, 0.065), rng.uniform(0.022, 0.05), rng.uniform(0.02, 0.05)
    whole = shapely.box(-x, -y, x, y)
    if style == "cut-out":
        boss = meshes.prism(cut_out(rng, x / 2, y / 2), -rng.uniform(0.002, 0.015), 0)
        return np.concatenate([meshes.prism(cut_out(rng, x, y), 0, z), boss][: rng.integers(1, 3)])
    if style == "ring":
        return meshes.prism(shapely.difference(_ellipse(x, x), _ellipse(*[x * rng.uniform(0.3, 0.7)] * 2)), 0, z)
    if style == "angle block":
        return meshes.prism(whole - shapely.box(rng.uniform(-0.3, 0.3) * x, rng.uniform(-0.3, 0.3) * y, x, y), 0, z)
    if style == "ribbed moulding":
        ribs = [
            meshes.block([at - 0.002, -0.8 * y, -0.008], [at + 0.002, 0.8 * y, 0])
            for at in np.linspace(-0.6, 0.6, 4) * x
        ]
        return np.concatenate([meshes.prism(_rounded(whole, 0.015), 0, z), *ribs])
    bore = affinity.translate(_ellipse(*[0.4 * min(x, y)] * 2), rng.uniform(-0.4, 0.4) * x)
    return meshes.prism(whole - bore if rng.random() < 0.5 else whole, 0, z)


def workpiece(rng: Random, style: str) -> Array:
    """Centred on the origin, and turned as a gripper might hold it."""
    makers = {"stepped cylinder": _stepped_cylinder, "flanged shaft": _flanged_shaft, "lobed moulding": _lobed_moulding}
    part = makers[style](rng) if style in makers else _plate(rng, style)
    if style in ("stepped cylinder", "flanged shaft") and rng.random() < 0.7:
        part = meshes.moved(part, meshes.rotation([0, np.pi / 2, 0]))
    spin = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.2)
    part = meshes.moved(part, meshes.rotation(rng.normal(0, 0.15, 3)) @ meshes.rotation([0, 0, spin]))
    return meshes.moved(part, translation=-(part.min(axis=(0, 1)) + part.max(axis=(0, 1))) / 2)

"""Arranges objects on tables and shelves and in totes. The support is z = 0, and the camera looks from -y."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from percept_training import meshes, resting
from percept_training.arrays import Array, Random
from percept_training.instance import materials, shapes

CELL = 0.008  # metres, of the height map
CELLS = 192
STEEL, DARK, CLEAR, PAINTED = range(4)


@dataclass(frozen=True)
class Body:
    triangles: Array
    uv: Array  # in the atlas
    finish: Array  # of each triangle


@dataclass(frozen=True)
class Product:
    shape: shapes.Shape
    tiles: Array
    finish: int
    scale: Array

    def placed(self, triangles: Array) -> Body:
        uv = materials.atlas_coordinates(self.tiles[self.shape.face], self.shape.uv)
        return Body(triangles, uv, np.where(self.shape.steel, STEEL, self.finish).astype(np.uint8))


def _product(rng: Random, shape: shapes.Shape, scale: Array) -> Product:
    finish = int(np.searchsorted(np.cumsum(shape.finishes), rng.random()))
    return Product(shape, materials.random_tiles(rng, shape.printed), finish, scale)


@dataclass
class Scene:
    half_size: Array  # of the floor on which objects lie
    elevation: float  # of the camera, in radians
    furniture: list[tuple[str, Array]] = field(default_factory=list)  # a role, and triangles of one material
    bodies: list[Body] = field(default_factory=list)
    walled: bool = False
    heights: Array = field(default_factory=lambda: np.zeros((CELLS, CELLS), np.float32))


def _cells(points: Array) -> Array:
    cells = np.clip(points[..., :2] / CELL + CELLS / 2, 0, CELLS - 1).astype(np.intp)
    return np.asarray(cells[..., 1] * CELLS + cells[..., 0])


def _drop(scene: Scene, product: Product, matrices: Array, spots: Array) -> None:
    """Lowers it onto the height map in each of several poses, and keeps the one that ends lowest."""
    shape = product.shape
    points = shape.points[:300] @ matrices.transpose(0, 2, 1)
    if scene.walled:
        room = np.maximum(scene.half_size - np.abs(points[..., :2]).max(axis=1), 0)
        spots = np.clip(spots, -room, room)
    points[..., :2] += spots[:, None]
    lifts = (scene.heights.take(_cells(points)) - points[..., 2]).max(axis=1)
    best = int(np.argmin(lifts.round(3)))
    shift = np.append(spots[best], lifts[best])
    points = meshes.moved(shape.points, matrices[best], shift)
    if points[:, 2].min() > 0.2 or points[:, 2].max() > (0.38 if scene.walled else 0.48):
        return
    own = np.zeros_like(scene.heights)
    np.maximum.at(own.reshape(-1), _cells(points), points[:, 2].astype(np.float32))
    np.maximum(scene.heights, cv2.morphologyEx(own, cv2.MORPH_CLOSE, np.ones((3, 3))), out=scene.heights)
    scene.bodies.append(product.placed(meshes.moved(shape.triangles, matrices[best], shift)))


def _yaw(angle: float) -> Array:
    return meshes.rotation([0, 0, angle])


def _stock(rng: Random, library: shapes.Library, count: int) -> list[Product]:
    """A mixture, one family, or many copies of a few parts."""
    kinds, style = library.by_kind, rng.random()
    family = library.all
    if style < 0.2:
        family = kinds[shapes.carton] + kinds[shapes.can] + kinds[shapes.vessel] + kinds[shapes.slab][:40]
    elif style < 0.3:
        family = 3 * library.tools + kinds[shapes.rod] + kinds[shapes.slab][:100] + library.utensils
    elif style < 0.45:
        desk = (shapes.pen, shapes.pen, shapes.plate, shapes.vessel, shapes.fruit, shapes.slab, shapes.screen)
        family = [shape for kind in desk for shape in kinds[kind]] + library.utensils + library.all[::8]
    scale = min(1.0, (14 / max(count, 1)) ** 0.4) * rng.uniform(0.8, 1.15)
    picks = [family[i] for i in rng.integers(len(family), size=rng.integers(1, 4) if rng.random() < 0.18 else count)]
    items = [_product(rng, shape, scale * rng.uniform(0.85, 1.15, 3)) for shape in picks]
    return [items[index % len(items)] for index in range(count)]


def _scatter(rng: Random, scene: Scene, library: shapes.Library, count: int) -> None:
    """Upright, apart or touching, and some stacked squarely on the one before."""
    reach, stacking = scene.half_size * rng.uniform(0.45, 1), rng.choice([0, 0, 0.15, 0.5])
    common, aligned, spot = rng.uniform(0, 7), rng.random() < 0.35, np.zeros((1, 2))
    for product in sorted(_stock(rng, library, count), key=lambda item: -np.ptp(item.shape.points[:, :2])):
        yaw = common + rng.normal(0, 0.06) + np.pi / 2 * rng.integers(4) if aligned else rng.uniform(0, 7)
        spots = rng.uniform(-reach, reach, (14, 2))
        if scene.bodies and rng.random() < stacking:
            spots = spot + rng.normal(0, 0.015, (1, 2))
        elif rng.random() < 0.4:
            spots = spot + np.linspace(0.03, 0.3, 28)[:, None] * _yaw(rng.uniform(0, 7))[0, :2]
            spots = np.clip(spots, -scene.half_size, scene.half_size)
        _drop(scene, product, np.repeat([_yaw(yaw) * product.scale], len(spots), axis=0), spots)
        spot = scene.bodies[-1].triangles.mean(axis=(0, 1))[None, :2] if scene.bodies else spot


def _heap(rng: Random, scene: Scene, library: shapes.Library, count: int) -> None:
    reach = scene.half_size * (rng.uniform(0.6, 1) if scene.walled else rng.uniform(0.3, 0.7))
    for product in _stock(rng, library, count):
        tall = np.ptp(product.shape.points[:, 2]) > np.ptp(product.shape.points[:, :2]) and rng.random() < 0.8
        upright = _yaw(rng.uniform(0, 7)) @ (shapes.LYING if tall else np.eye(3)) * product.scale
        tilts = [np.eye(3), *(meshes.rotation(rng.normal(0, 0.4, 3)) for _ in range(9))]
        _drop(scene, product, np.array(tilts) @ upright, rng.uniform(-reach, reach) + rng.normal(0, 0.02, (10, 2)))


def _pack(rng: Random, scene: Scene, library: shapes.Library, count: int) -> None:
    """Rows of one product."""
    family = library.by_kind[shapes.carton if rng.random() < 0.7 else shapes.can]
    shape = family[rng.integers(len(family))]
    product = _product(rng, shape, np.ones(3))
    pitch = np.ptp(shape.triangles, axis=(0, 1))[:2] + rng.uniform(0.001, 0.008)
    across = np.clip(2 * scene.half_size // pitch, 1, rng.integers(2, 7, 2)).astype(int)
    rotation = _yaw(0 if scene.walled else rng.uniform(0, 7))
    for place in list(np.ndindex(*across))[: 2 * count]:
        spot = rotation[:2, :2] @ ((place - (across - 1) / 2) * pitch)
        triangles = meshes.moved(shape.triangles, rotation @ _yaw(rng.normal(0, 0.02)))
        triangles += [*spot, rng.uniform(0, 0.003) - triangles[..., 2].min()]
        scene.bodies.append(product.placed(triangles))


UNIT_BLOCK = meshes.block([0, 0, 0], [1, 1, 1])


def _block(low: Array | list[float], high: Array | list[float]) -> Array:
    return np.asarray(UNIT_BLOCK * np.subtract(high, low) + low)


def _room(rng: Random, scene: Scene, beyond: float) -> None:
    """A table that may end in sight, a floor, walls, and the posts and rails of a work cell."""
    low, high = (sign * (scene.half_size + beyond + rng.exponential(0.22, 2)) for sign in (-1, 1))
    top = _block([*low, -rng.uniform(0.02, 0.06)], [*high, 0])
    if rng.random() < 0.12:
        top = meshes.lathe([(1.3 * high.max(), -0.03), (1.3 * high.max(), 0)])
    drop, back = rng.choice([0.02, 0.3, 0.7, 0.7]), high[1] + rng.choice([0, 0.1, 1]) * rng.uniform(0, 2)
    yaw = _yaw(rng.normal(0, 0.15))
    scene.furniture += [("table", meshes.moved(top, yaw)), ("room", _block([-6, -6, -2], [6, 6, -drop]))]
    scene.furniture.append(("room", meshes.moved(_block([-6, back, -2], [6, 7, 4]), yaw)))
    if rng.random() < 0.25:
        side = high[0] + rng.uniform(0, 0.3)
        scene.furniture.append(
            ("room", meshes.moved(_block([side, -6, -2], [7, 6, 3]) * [rng.choice([-1, 1]), 1, 1], yaw))
        )
    for _ in range(rng.choice([0, 0, 1, 2, 4])):
        axis, size = rng.integers(2), rng.uniform(0.02, 0.08, 3) * rng.choice([1, 1, 5])
        size[rng.choice([1 - int(axis), 2])] = rng.uniform(0.9, 2)
        centre = np.append(rng.uniform(low, high), rng.uniform(-drop, 0.03) - size[2] / 2 * (size[2] < 0.9))
        centre[axis] = rng.choice([-1, 1] if axis == 0 else [1]) * (rng.uniform(0, 0.3) + size[axis] / 2)
        centre[axis] += np.sign(centre[axis]) * (
            scene.half_size[axis] + beyond if scene.walled else (high if centre[axis] > 0 else -low)[axis]
        )
        scene.furniture.append(("container", _block(centre - size / 2, centre + size / 2)))


def _tote(rng: Random, half_size: Array) -> Array:
    """Sloping walls with round corners, a rim, perhaps a ledge, and ribs."""
    height, wall, rim = rng.uniform(0.05, 0.26), rng.uniform(0.003, 0.012), rng.choice([0, 0.01, 0.03])
    flare, ledge, corner = height * rng.choice([0, 0.1, 0.25]), rng.choice([0, 0.012]), rng.choice([0.001, 0.02, 0.05])
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, 4)).ravel() * np.pi / 2
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    middle = np.repeat([[1, 1], [-1, 1], [-1, -1], [1, -1]], 4, axis=0) * (half_size - corner)
    inner = flare + ledge
    profile = [(-corner / 3, 0), (0, corner / 3), (0.75 * flare, 0.75 * height), (0.75 * flare + ledge, 0.75 * height)]
    profile += [(inner, height), (inner + wall + rim, height), (inner + wall + rim, height - 0.015), (wall, -0.004)]
    rings = [np.column_stack([middle + (corner + out) * outward, np.full(16, z + 0.001)]) for out, z in profile]
    parts = [meshes.skin(np.array([rings[0] * [0, 0, 1], *rings]))]
    for axis in (0, 1):
        width, depth = rng.uniform(0.003, 0.03), rng.uniform(0.003, 0.014)
        order = [axis, 1 - axis, 2]
        for along in np.linspace(-1, 1, rng.choice([0, 0, 4, 5, 9]))[1:-1] * half_size[axis]:
            rib = _block(
                [along - width, half_size[1 - axis] - depth, 0], [along + width, half_size[1 - axis], 0.9 * height]
            )
            rib[..., 1] += rib[..., 2] * flare / height
            parts += [rib[..., order], (rib * [1, -1, 1])[..., order]]
            if width < 0.01:
                parts.append(
                    _block([along - width, -half_size[1 - axis], 0], [along + width, half_size[1 - axis], 0.003])[
                        ..., order
                    ]
                )
    return np.concatenate(parts)


def _shelf(rng: Random, half_size: Array) -> Array:
    (x, y), height, board, lip = half_size, rng.uniform(0.24, 0.42), rng.uniform(0.003, 0.025), rng.choice([0, 0.025])
    parts = [_block([-2, y, -1], [2, y + 0.02, 1.5])]
    for z in height * np.arange(-2, 3):
        parts += [_block([-2, -y, z - board], [2, y, z + 0.001]), _block([-2, -y - 0.003, z - board], [2, -y, z + lip])]
    for side in x * np.array([-3, -1, 1, 3]) if rng.random() < 0.7 else []:
        parts.append(_block([side - board / 2, -y, -1], [side + board / 2, y, 1.5]))
    return np.concatenate(parts)


def random_scene(rng: Random, library: shapes.Library) -> Scene:
    kind = rng.choice(["table", "tote", "shelf"], p=[0.55, 0.37, 0.08])
    half_size = rng.uniform([0.17, 0.12], [0.58, 0.42] if kind == "table" else [0.3, 0.22])
    degrees = {"table": (25, 70) if rng.random() < 0.7 else (70, 90), "tote": (58, 90), "shelf": (3, 28)}[kind]
    scene = Scene(half_size, np.radians(rng.uniform(*degrees)), walled=kind != "table")
    if kind == "shelf":
        scene.furniture.append(("container", _shelf(rng, half_size)))
    else:
        _room(rng, scene, 0.07 if kind == "tote" else 0.03)
    if kind == "tote":
        tote = _tote(rng, half_size)
        scene.furniture.append(("container", tote))
        if rng.random() < 0.3:
            beside = np.ptp(tote, axis=(0, 1)) * np.eye(3)[rng.integers(2)] * rng.choice([-1.03, 1.03])
            scene.furniture.append(("container", tote + beside))
    if rng.random() < (0.14 if kind == "tote" else 0.05):
        return scene
    odds = {"table": [0.67, 0.28, 0.05], "tote": [0.25, 0.66, 0.09], "shelf": [0.8, 0.05, 0.15]}[kind]
    arrange, most = ((_scatter, 8 if scene.walled else 19), (_heap, 44), (_pack, 16))[rng.choice(3, p=odds)]
    arrange(rng, scene, library, int(rng.integers(1 + most // 12, most)))
    return scene


def random_view(rng: Random, scene: Scene, tangent: float) -> tuple[Array, Array]:
    """The rotation into the frame of a camera with this tangent of half its field of view, and where it is."""
    distance = scene.half_size[0] / tangent * rng.uniform(*((0.95, 2.0) if scene.walled else (0.8, 1.6)))
    from_above = scene.elevation > np.radians(68)
    roll = rng.normal(0, 0.08) + (rng.choice([0, 0, np.pi / 2, np.pi, rng.uniform(0, 7)]) if from_above else 0)
    rotation, eye = resting.looking_down(min(scene.elevation, 1.5), roll, max(distance, 0.45))
    yaw = _yaw(rng.normal(0, 0.2))
    return rotation @ yaw.T, yaw @ eye + [*rng.normal(0, 0.04, 2), 0.1 if scene.elevation < 0.5 else 0.04]

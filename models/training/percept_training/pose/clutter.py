"""Renders the verifier's training scenes as a BOP folder: tables, heaps and totes, with look-alikes among the parts,
specimens that differ from their meshes, and every kind of depth camera."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from percept_training import depth_cameras, meshes, photography, physics, resting, textures
from percept_training.arrays import Array, Random
from percept_training.instance import materials, shapes
from percept_training.pose import heaps, parts
from percept_training.pose.bop import Writer
from percept_training.pose.capture import Paint, capture, plain
from percept_training.pose.heaps import Part, Placed

WIDTH, HEIGHT = 640, 480
MACHINED, GOODS, DISTRACTORS = 24, 32, 80
GOODS_KINDS = [shapes.carton, shapes.can, shapes.assembly, shapes.bottle, shapes.vessel, shapes.assembly, shapes.bag]
GOODS_KINDS += [shapes.carton, shapes.can, shapes.rod, shapes.fruit]
STEREO_SHARES = {"table": 0.2, "layer": 0.75, "goods": 0.25, "machined": 0.55}
MAX_PRINTED_TRIANGLES = 50000


def _printed(rng: Random, stock: materials.Materials, triangles: Array, chance: float) -> Paint:
    """Projects a tile of the atlas from each side of the solid's box."""
    tiles, low, high = materials.random_tiles(rng, chance), triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    tiles = np.where(rng.random(6) < 0.6 * chance, rng.integers(2 * materials.PLAIN_TILES, size=6), tiles)

    def paint(points: Array) -> Array:
        unit = np.clip((points - low) / (high - low), 0, 1)
        axis = np.abs(unit - 0.5).argmax(axis=1)
        uv = np.take_along_axis(unit, np.array([[1, 2], [0, 2], [0, 1]])[axis], axis=1)
        side = 2 * axis + (unit[np.arange(len(unit)), axis] > 0.5)
        u, v = materials.atlas_coordinates(tiles[side], uv[:, None])[:, 0].astype(np.intp).T
        return np.asarray(stock.atlas[v, u] / np.float32(255))

    return paint


def _surface(rng: Random, stock: materials.Materials, role: str) -> Paint:
    texture, density = stock.furniture(rng, role), rng.uniform(200, 700)

    def paint(points: Array) -> Array:
        u, v = ((points[:, :2] + 0.7 * points[:, 2:]) * density).astype(np.intp).T % len(texture)
        return np.asarray(texture[v, u] / np.float32(255))

    return paint


def _subdivided(triangles: Array) -> Array:
    while 4 * len(triangles) <= MAX_PRINTED_TRIANGLES:
        middles = (triangles + np.roll(triangles, -1, axis=1)) / 2
        corners = np.stack([triangles, middles, np.roll(middles, 1, axis=1)], axis=2).reshape(-1, 3, 3)
        triangles = np.concatenate([corners, middles])
    return triangles


@dataclass(frozen=True)
class Item:
    part: Part
    paint: Paint | None  # None where the mesh has no colours, and the part may have any


class Generator:
    def __init__(self, rng: Random, writer: Writer, photographs: list[Array]) -> None:
        self.writer, self.world, self.stock = writer, physics.World(), materials.Materials(rng, photographs)
        self.machined = [self._stored(rng, 1 + i, parts.random_part(rng, i), 0) for i in range(MACHINED)]
        self.goods = [self._stored(rng, 1 + MACHINED + i, *self._goods(rng, i)) for i in range(GOODS)]
        self.distractors = [Item(heaps.part_of(0, self._goods(rng, i)[0]), None) for i in range(DISTRACTORS)]

    @staticmethod
    def _goods(rng: Random, index: int) -> tuple[parts.Pieces, float]:
        kind = GOODS_KINDS[index % len(GOODS_KINDS)]
        return [kind(rng)], shapes.KINDS[kind][1]

    def _stored(self, rng: Random, number: int, pieces: parts.Pieces, printed: float) -> Item:
        part = heaps.part_of(number, pieces)
        if rng.random() > (0.85 if printed else 0.3):
            self.writer.add_model(number, part.triangles)
            return Item(part, None)
        paint = _printed(rng, self.stock, part.triangles, printed) if printed else plain(textures.random_colour(rng))
        fine = _subdivided(part.triangles) if printed else part.triangles
        self.writer.add_model(number, fine, paint(fine.reshape(-1, 3)))
        return Item(part, paint)

    def _look_alike(self, rng: Random, item: Item) -> Item:
        """Stretched, or a plate's mirror image."""
        scale = np.ones(3)
        if item in self.machined and (item.part.number - 1) % 8 > 4 and rng.random() < 0.6:
            scale[0] = -rng.uniform(0.95, 1.05)
        else:
            scale *= rng.choice([-1, 1], 3) * rng.uniform(0.15, 0.3, 3) * rng.permutation([1, 1, 0]) + 1
        return Item(heaps.part_of(0, [item.part.triangles * scale]), item.paint if item in self.machined else None)

    def _paint(self, rng: Random, item: Item, common: Paint) -> Paint:
        if item.paint is not None and rng.random() < (0.8 if item in self.machined else 0.96):
            own, gain, gamma = item.paint, rng.uniform(0.8, 1.2, 3), rng.uniform(0.7, 1.4)
            slip, glare = rng.normal(0, rng.choice([0.01, 0.05]) * item.part.radius, 3), rng.uniform(0, 0.15, 3)
            return lambda points: gain * own(points + slip) ** gamma + glare
        is_metal = item.part.number <= MACHINED and rng.random() < (0.9 if item.part.number else 0.2)
        return common if is_metal else _printed(rng, self.stock, item.part.triangles, 0.5)

    @staticmethod
    def _specimen(rng: Random, part: Part, error: float) -> Array:
        waves = np.sin(part.triangles @ rng.normal(0, rng.uniform(1.5, 4) / part.radius, (3, 3)) + rng.uniform(0, 7, 3))
        return np.asarray(part.triangles * (1 + rng.normal(0, error, 3)) + error * part.radius * waves)

    def _choose(self, rng: Random, kind: str) -> list[Item]:
        def some(items: list[Item], low: int, high: int) -> list[Item]:
            return [items[i] for i in rng.choice(len(items), rng.integers(low, high), replace=False)]

        if kind == "table":
            chosen = some(self.goods, 3, 6) + some(self.machined, 0, 2)
            return chosen + some(self.distractors, 0, 14) + [self._look_alike(rng, chosen[0])]
        if kind == "layer":
            chosen = some(
                [item for item in self.machined if (item.part.number - 1) % 8 > 3 or rng.random() < 0.3], 1, 4
            )
            return chosen * int(rng.integers(2, 4)) + [self._look_alike(rng, chosen[0])] * int(rng.integers(3))
        if kind == "goods":
            return some(self.goods, 1, 2) * int(rng.integers(5, 18)) + some(self.distractors, 0, 5)
        return some(self.machined, 1, 2) * int(rng.integers(12, 36))

    @staticmethod
    def _stand(rng: Random, items: list[Item]) -> list[Placed]:
        table, placed = resting.Table(), []
        for item in items:
            points = np.concatenate(item.part.hulls)
            rotation = (
                meshes.rotation([0, 0, rng.uniform(0, 7)]) if rng.random() < 0.6 else resting.random_rest(rng, points)
            )
            spot = table.find_room(rng, meshes.moved(points, rotation), (0, 0))
            if spot is not None:
                placed.append(Placed(item.part, rotation, spot))
        return placed

    def add_frame(self, rng: Random) -> None:
        kind = rng.choice(["table", "layer", "goods", "machined"], p=[0.45, 0.25, 0.13, 0.17])
        items = self._choose(rng, kind)
        items = [items[i] for i in rng.permutation(len(items))]
        area = sum(item.part.radius**2 for item in items) * (2.2 if kind == "layer" else rng.uniform(0.25, 0.6))
        half_size = np.maximum(np.sqrt(area) * np.array([0.7, 0.5]), 1.15 * max(item.part.radius for item in items))
        is_standing = rng.random() < {"table": 0.75, "layer": 0.55}.get(kind, 0)
        parts_only = [item.part for item in items]
        placed = self._stand(rng, items) if is_standing else heaps.drop(rng, self.world, parts_only, half_size)
        if is_standing:
            corners = [
                meshes.moved(np.concatenate(item.part.hulls), item.rotation, item.translation) for item in placed
            ]
            half_size = np.abs(np.concatenate(corners)).max(axis=0)[:2] + rng.uniform(0.002, 0.04, 2)
        furniture = photography.furniture(rng, 0.45)
        if kind != "table":
            furniture.append(
                np.concatenate(heaps.tote_walls(half_size, rng.uniform(0.04, 0.14), rng.uniform(0.003, 0.02)))
            )
        focal = (
            rng.choice([540, 575, 615, 1065], p=[0.25, 0.25, 0.3, 0.2]) if kind == "table" else rng.uniform(540, 900)
        )
        distance = (
            rng.uniform(0.6, 1.25) if kind == "table" else max(half_size[0] * focal / rng.uniform(150, 300), 0.38)
        )
        elevation = rng.uniform(20, 65) if kind == "table" else rng.uniform(45 if kind == "goods" else 68, 88)
        rotation, eye = resting.looking_down(np.radians(elevation), rng.normal(0, 0.1), distance)
        by_part, common = {item.part: item for item in items}, plain(textures.random_colour(rng))
        paints = [self._paint(rng, by_part[item.part], common) for item in placed]
        paints += [_surface(rng, self.stock, role) for role in ("table", "room", "room", "container")]
        if kind != "table" and rng.random() < 0.7:
            paints[len(placed)] = paints[-1]
        error = rng.choice([0, 0, 0.012] if kind in ("layer", "machined") else [0, 0.012, 0.02, 0.03])
        specimens = [self._specimen(rng, item.part, error) for item in placed]
        camera = depth_cameras.random_camera(rng, WIDTH, HEIGHT, float(focal), float(distance), STEREO_SHARES[kind])
        capture(
            rng, self.writer, camera, (rotation, eye + np.array([0, 0, 0.04])), placed, furniture, paints, specimens
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("--frames", type=int, default=120, help="they show 56 parts between them")
    parser.add_argument("--seed", type=int, default=1, help="another gives other parts and scenes")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng(arguments.seed)
    pictures = [(255 * np.clip(textures.random_table(rng, 256)[..., 0], 0, 1)).astype(np.uint8) for _ in range(30)]
    generator = Generator(rng, Writer(arguments.output), pictures)
    for frame in trange(arguments.frames, unit="frame", mininterval=10):
        generator.add_frame(np.random.default_rng([arguments.seed, frame]))


if __name__ == "__main__":
    main()

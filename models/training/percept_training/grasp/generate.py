"""Renders heaps on tables, as a Kinect would see them, with antipodal grasps, in the layout of Cornell's dataset."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from percept_training import kinect, meshes, photography, physics, resting
from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError
from percept_training.grasp import antipodal
from percept_training.grasp.rectangles import NO_RECTANGLES, rectangle_around
from percept_training.grasp.solids import random_solid
from percept_training.textures import printed_colours

SIDE = 368
COUNT_PROBABILITIES = [0.03, 0.22, 0.15, 0.15, 0.15, 0.15, 0.15]
MESH_SHARE = 0.35
HIDDEN_METRES = 0.008


def _heap(rng: Random, world: physics.World, kinds: list[list[physics.Solid]]) -> list[int]:
    world.clear()
    spread = rng.uniform(0.04, 0.13)
    for _ in range(rng.choice(len(COUNT_PROBABILITIES), p=COUNT_PROBABILITIES)):
        kind = kinds[rng.integers(len(kinds))]
        solid = kind[rng.integers(len(kind))] if rng.random() < MESH_SHARE else physics.solid_of(random_solid(rng))
        world.scatter(rng, solid, resting.random_rest(rng, solid.hull), spread)
    world.settle(0.7)
    return list(world.bodies)


def _bin(rng: Random, solids: list[Array]) -> list[Array]:
    """Four walls round the heap, which are in the way and nothing to grasp."""
    points = np.concatenate([*solids, np.zeros((1, 3, 3))]).reshape(-1, 3)[:, :2]
    low = np.minimum(points.min(axis=0), -0.13) - rng.uniform(0, 0.08, 2)
    high = np.maximum(points.max(axis=0), 0.13) + rng.uniform(0, 0.08, 2)
    wall, height = rng.uniform(0.003, 0.02), rng.uniform(0.03, 0.16)
    sides = [
        (low - wall, [low[0], high[1] + wall]),
        (low - wall, [high[0] + wall, low[1]]),
        ([high[0], low[1]], high + wall),
        ([low[0], high[1]], high + wall),
    ]
    return [np.concatenate([meshes.block([*near, 0], [*far, height]) for near, far in sides])]


def _in_picture(grasps: antipodal.Grasps, view: photography.View, eye: Array) -> tuple[Array, Array]:
    """The rectangles of those that can be seen, and their qualities. Jaws follow the object's edges."""
    points = (grasps.tops - eye) @ view.rotation.T
    sideways = np.column_stack([-np.sin(grasps.angles), np.cos(grasps.angles), 0 * grasps.angles]) @ view.rotation.T
    closing = np.cross(sideways, view.rotation[:, 2]) * grasps.widths[:, None]
    centres, beside, low, high = (
        kinect.FOCAL * moved[:, :2] / moved[:, 2:] + (SIDE - 1) / 2
        for moved in (points, points + 0.001 * sideways, points - closing / 2, points + closing / 2)
    )
    angles = np.arctan2(*(beside - centres).T[::-1]) - np.pi / 2
    thicknesses = np.abs(((high - low) * np.column_stack([np.cos(angles), np.sin(angles)])).sum(axis=1))
    u, v = np.clip(centres.round().astype(int), 0, SIDE - 1).T
    seen = np.flatnonzero(view.hits.distance[v, u] > points[:, 2] - HIDDEN_METRES)
    rectangles = [rectangle_around(centres[i], angles[i], thicknesses[i]) for i in seen]
    return np.reshape(rectangles, (-1, 4, 2)), grasps.qualities[seen]


def _render(rng: Random, world: physics.World, kinds: list[list[physics.Solid]], stem: Path) -> None:
    bodies = _heap(rng, world, kinds)
    solids = [world.triangles(body) for body in bodies]
    solids += _bin(rng, solids) if rng.random() < 0.15 else []
    elevation, distance = np.radians(90 - 50 * rng.random()), np.exp(rng.uniform(np.log(0.42), np.log(1.05)))
    rotation, eye = resting.looking_down(elevation, rng.normal(0, 0.1), distance)
    eye[2] += 0.02
    view = photography.View([*solids, *photography.furniture(rng, 0.22)], rotation, eye, SIDE, SIDE)
    depth = view.depth(rng)
    depth = photography.with_shadows_filled(depth) if rng.random() < 0.4 else depth
    picture = photography.develop(rng, view.light(rng), printed_colours(rng, view.owner, len(solids)))
    labels = [(NO_RECTANGLES, np.zeros(0))]
    if bodies:
        top_view = antipodal.TopView(solids)
        for index, body in enumerate(bodies):
            labels.append(_in_picture(antipodal.find_grasps(top_view, index, world.position(body)), view, eye))
    rectangles, qualities = (np.concatenate(part) for part in zip(*labels, strict=True))
    cv2.imwrite(f"{stem}r.jpg", picture)
    cv2.imwrite(f"{stem}d.png", np.round(1000 * depth).astype(np.uint16))
    np.savetxt(f"{stem}cpos.txt", rectangles.reshape(-1, 2), "%.1f")
    np.savetxt(f"{stem}merit.txt", qualities, "%.2f")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("meshes", type=Path, help="holds PLY meshes in metres; KIND_NUMBER.ply counts as one kind")
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("--count", type=int, default=2000, help="scenes")
    parser.add_argument("--seed", type=int, default=1, help="another gives other scenes")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    kinds: dict[str, list[physics.Solid]] = {}
    try:
        for path in sorted(arguments.meshes.glob("*.ply")):
            kinds.setdefault(path.stem.rpartition("_")[0] or path.stem, []).append(physics.solid_of(meshes.read(path)))
        if not kinds:
            raise DatasetError(f"{arguments.meshes} holds no PLY files")
        arguments.output.mkdir(parents=True)
    except (DatasetError, OSError) as error:
        sys.exit(str(error))
    world = physics.World()
    for index in trange(arguments.count, unit="scene", mininterval=1 if sys.stderr.isatty() else 30):
        rng = np.random.default_rng([arguments.seed, index])
        _render(rng, world, list(kinds.values()), arguments.output / f"scene{index:06}")


if __name__ == "__main__":
    main()

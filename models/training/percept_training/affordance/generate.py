"""Renders tables with tools, as a Kinect would see them, in the layout of the UMD Part Affordance Dataset."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from percept_training import meshes, photography, resting
from percept_training.affordance.tools import Tool, labels_seen, plain_solid, read_tool
from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError
from percept_training.textures import random_colour, random_surface, random_table

SIDE = 320
LABELS = 8
LIFT = 0.001  # metres, since some blades have no thickness

Part = tuple[Array, Array]  # triangles on the table, and their labels


def _distractor(rng: Random) -> Tool:
    size = rng.uniform(0.02, [0.09, 0.07, 0.1])
    if rng.random() < 0.55:
        return plain_solid(meshes.block(-size * [1, 1, 0], size))
    angles = np.linspace(0, np.pi / 2, 12)
    dome = meshes.lathe([(size[1] * np.cos(angle), size[1] * rng.uniform(0.99, 1) * np.sin(angle)) for angle in angles])
    return Tool(dome, np.zeros((len(dome), 2), np.uint8), np.array([[0, 0, -1]]), np.ones(1))


def _lay_out(rng: Random, kinds: list[list[Tool]]) -> list[Part]:
    """Each kind of tool is as likely, however many meshes it has."""
    chosen = [kinds[index] for index in rng.integers(len(kinds), size=rng.choice(4, p=[0.05, 0.4, 0.3, 0.25]))]
    solids = [kind[rng.integers(len(kind))] for kind in chosen] + [
        _distractor(rng) for _ in range(rng.choice(3, p=[0.55, 0.35, 0.1]))
    ]
    table, parts = resting.Table(), []
    for index in rng.permutation(len(solids)):
        solid = solids[index]
        rotation = resting.frame_along(
            -solid.down_directions[rng.choice(len(solid.down_directions), p=solid.probabilities)],
            rng.uniform(0, 2 * np.pi),
        )
        triangles = meshes.moved(solid.triangles * rng.uniform(0.85, 1.2) * rng.uniform(0.88, 1.14, 3), rotation)
        spot = table.find_room(rng, triangles, (0, 0))
        if spot is not None:
            parts.append((triangles + spot + [0, 0, LIFT], solid.labels))
    return parts


def _colours(rng: Random, owner: Array, labels: Array, first_furniture: int) -> Array:
    """A tool is of one material, or its handle of a second; a working end is often steel."""
    palette = np.array([[random_colour(rng)] * LABELS for _ in range(owner.max() + 1)])
    for colours in palette[:first_furniture]:
        if rng.random() < 0.6:
            colours[[0, 2, 3, 5, 6]] = rng.uniform(0.2, 0.85) if rng.random() < 0.7 else random_colour(rng)
        if rng.random() < 0.2:
            colours[4] = rng.uniform(0.6, 1)
    surface = random_surface(rng, SIDE)
    picture = palette[owner, labels] + (surface - surface.mean(axis=(0, 1))) * rng.random(len(palette))[owner, None]
    return np.where((owner == first_furniture)[..., None], random_table(rng, SIDE), picture)


def _render(rng: Random, kinds: list[list[Tool]], stem: Path) -> None:
    parts = _lay_out(rng, kinds)
    first_furniture = len(parts)
    parts += [(solid, np.zeros((len(solid), 2), np.uint8)) for solid in photography.furniture(rng, 0.17)]
    distance = rng.uniform(0.55, 0.85) if rng.random() < 0.7 else rng.uniform(0.85, 1.3)
    rotation, eye = resting.looking_down(np.radians(rng.triangular(25, 45, 88)), rng.normal(0, 0.08), distance)
    eye[2] += 0.02
    view = photography.View([part[0] for part in parts], rotation, eye, SIDE, SIDE)
    seen = labels_seen(view.triangles, np.concatenate([part[1] for part in parts]), view.triangles[:, 0])
    labels, depth = np.append(seen, np.uint8(0))[view.hits.triangle], view.depth(rng)
    depth = photography.with_shadows_filled(depth) if rng.random() < 0.7 else depth
    picture = photography.develop(rng, view.light(rng), _colours(rng, view.owner, labels, first_furniture))
    cv2.imwrite(f"{stem}_rgb.jpg", picture)
    cv2.imwrite(f"{stem}_depth.png", np.round(1000 * depth).astype(np.uint16))
    cv2.imwrite(f"{stem}_label.png", labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("meshes", type=Path, help="holds labelled tools in metres, each named KIND_NUMBER.ply")
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("--count", type=int, default=3000, help="views")
    parser.add_argument("--seed", type=int, default=1, help="another gives other views")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    kinds: dict[str, list[Tool]] = {}
    try:
        for path in sorted(arguments.meshes.glob("*.ply")):
            kinds.setdefault(path.stem.rpartition("_")[0], []).append(read_tool(np.random.default_rng(0), path))
        if not kinds:
            raise DatasetError(f"{arguments.meshes} holds no PLY files")
        arguments.output.mkdir(parents=True)
    except (DatasetError, OSError) as error:
        sys.exit(str(error))
    for index in trange(arguments.count, unit="view", mininterval=1 if sys.stderr.isatty() else 30):
        _render(
            np.random.default_rng([arguments.seed, index]), list(kinds.values()), arguments.output / f"view_{index:06}"
        )


if __name__ == "__main__":
    main()

"""Renders tables with tools, as a Kinect would see them, in the layout of the UMD Part Affordance Dataset."""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from percept_training import kinect, meshes, resting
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
        turn = resting.frame_along(-solid.downs[rng.choice(len(solid.downs), p=solid.odds)], rng.uniform(0, 2 * np.pi))
        triangles = meshes.moved(solid.triangles * rng.uniform(0.85, 1.2) * rng.uniform(0.88, 1.14, 3), turn)
        spot = table.find_room(rng, triangles, (0, 0))
        if spot is not None:
            parts.append((triangles + spot + [0, 0, LIFT], solid.labels))
    return parts


def _furniture(rng: Random) -> list[Part]:
    """A table or a board that may end within sight, over a lower surface, and a wall."""
    top = meshes.block([*-rng.uniform(0.17, 0.7, 2), -0.03], [*rng.uniform(0.17, 0.7, 2), 0])
    drop, wall = rng.choice([0.03, 0.08, 0.7]) * rng.uniform(1, 1.6), rng.uniform(0.3, 2)
    solids = [
        meshes.moved(top, meshes.rotation([0, 0, rng.uniform(0, 7)])),
        meshes.block([-4, -2, -2], [4, 4, -drop]),
        meshes.block([-4, wall, -2], [4, 5, 2]),
    ]
    return [(solid, np.zeros((len(solid), 2), np.uint8)) for solid in solids]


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
    parts, rays = _lay_out(rng, kinds), kinect.pixel_rays(SIDE, SIDE)
    first_furniture = len(parts)
    parts += _furniture(rng)
    distance = rng.uniform(0.55, 0.85) if rng.random() < 0.7 else rng.uniform(0.85, 1.3)
    view, eye = resting.looking_down(np.radians(rng.triangular(25, 45, 88)), rng.normal(0, 0.08), distance)
    triangles = meshes.moved(np.concatenate([part[0] for part in parts]) - eye - [0, 0, 0.02], view)
    caster = meshes.Caster(triangles)
    hits = caster.cast(0.0, rays)
    labels = np.append(
        labels_seen(triangles, np.concatenate([part[1] for part in parts]), triangles[:, 0]), np.uint8(0)
    )[hits.triangle]
    owner = np.repeat(np.arange(len(parts) + 1), [*(len(part[0]) for part in parts), 1])[hits.triangle]
    depth = kinect.measure(rng, caster, rays, hits.distance, kinect.incidence_of(triangles, hits, rays))
    if rng.random() < 0.7:
        # Some drivers fill the narrow shadows, with what lies behind.
        depth = np.where(depth > 0, depth, cv2.dilate(depth, np.ones((3, 11))))

    lamp = view @ np.array([*rng.normal(0, 0.5, 2), 1])
    lamp /= np.linalg.norm(lamp)
    facing = np.append(meshes.facing_normals(triangles) @ lamp, 0)[hits.triangle]
    points = (rays * np.minimum(hits.distance, 9)[..., None])[1::2, 1::2]
    lit = cv2.resize(
        cv2.GaussianBlur(1 - caster.blocked(points, lamp).astype(np.float32), (0, 0), rng.uniform(0.6, 3)), (SIDE, SIDE)
    )
    ambient = rng.uniform(0.35, 0.8)
    light = ambient * (0.8 + 0.2 * facing) + (1 - ambient) * lit * np.maximum(facing, 0)
    picture = cv2.GaussianBlur(
        _colours(rng, owner, labels, first_furniture) * light[..., None], (0, 0), rng.uniform(0.6, 1.3)
    )
    cv2.imwrite(f"{stem}_rgb.jpg", (255 * np.clip(picture[..., ::-1], 0, 1)).astype(np.uint8))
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

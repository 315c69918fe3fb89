"""Renders tables with tools, as a Kinect would see them, in the layout of the UMD Part Affordance Dataset."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from percept_training import meshes, photography, resting
from percept_training.affordance import distractors, utensils
from percept_training.affordance.tools import Tool, labels_seen, read_tool
from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError
from percept_training.textures import pattern, random_colour, random_surface, random_table, smooth_noise

SIDE = 320
LIFT = 0.001  # metres, since some blades have no thickness

WORKING_END = [2, 3, 5, 6]  # the labels of what is often steel


def _lay_out(rng: Random, kinds: list[list[Tool]]) -> list[Tool]:
    """The solids, in the table's frame. Each kind of tool is as likely, however many meshes it has."""
    chosen = [kinds[index] for index in rng.integers(len(kinds), size=rng.choice(4, p=[0.1, 0.35, 0.35, 0.2]))]
    solids = [kind[rng.integers(len(kind))] for kind in chosen]
    for makers, most in ((utensils.KINDS, 3), (distractors.KINDS, 2)):
        solids += [makers[index](rng) for index in rng.integers(len(makers), size=rng.integers(most + 1))]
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
            parts.append(replace(solid, triangles=triangles + spot + [0, 0, LIFT]))
    return parts


def _steel(rng: Random, normals: Array, gleam: Array, table: Array) -> Array:
    """It mirrors the room, so it runs from nearly black to white with the slope of its surface."""
    mirrored = np.sin(normals @ rng.normal(0, 3, 3) + rng.uniform(0, 7)) * rng.uniform(0.1, 0.7)
    brightness = np.exp(rng.uniform(-1.6, 0) + mirrored + gleam * rng.uniform(0, 0.6))
    return np.asarray(brightness[:, None] * (1 + rng.uniform(0, 0.6) * (table - table.mean())))


def _colours(rng: Random, view: photography.View, labels: Array, solids: list[Tool]) -> Array:
    """A tool is of one material, or its handle of a second. Anything may be printed."""
    picture, surface = random_table(rng, SIDE), random_surface(rng, SIDE)
    table, grain = picture[::8, ::8].mean(axis=(0, 1)), surface - surface[::8, ::8].mean(axis=(0, 1))
    if rng.random() < 0.35:
        picture += rng.uniform(0.55, 0.95) - table.mean()
    normals = np.vstack([meshes.facing_normals(view.triangles), [0, 0, 0]])
    gleam = smooth_noise(rng, SIDE, *rng.integers(8, 40, 2))
    ink = np.clip(pattern(rng, SIDE, rng.choice(["blotches", "dots", "scratches", "speckle"])), 0, 1)
    for index in np.setdiff1d(view.owner[::2, ::2], len(solids)):
        at = np.nonzero(view.owner == index)
        own = labels[at]
        colours = random_colour(rng) * (0.2 if rng.random() < 0.25 else 1) + grain[at] * rng.random()
        if rng.random() < (0.15 if np.isin(own, WORKING_END).any() else 0.45):
            colours += ink[at][:, None] * (random_colour(rng) - colours)
        if index < len(solids):
            steel = _steel(rng, normals[view.hits.triangle[at]], gleam[at], table)
            end = np.isin(own, WORKING_END) & (rng.random() < 0.8)
            colours[end] = steel[end] if rng.random() < 0.85 else random_colour(rng)
            if rng.random() < 0.2:
                colours[own == 4] = rng.uniform(0.6, 1)
            if rng.random() < solids[index].steel:
                colours = steel * np.where(own == 1, rng.uniform(0.7, 1.4), 1)[:, None]
        picture[at] = colours
    return picture


def _render(rng: Random, kinds: list[list[Tool]], stem: Path) -> None:
    solids = _lay_out(rng, kinds)
    parts = [(solid.triangles, solid.labels) for solid in solids]
    parts += [(solid, np.zeros((len(solid), 2), np.uint8)) for solid in photography.furniture(rng, 0.3)]
    distance = rng.uniform(0.6, 0.9) if rng.random() < 0.5 else rng.uniform(0.9, 1.5)
    rotation, eye = resting.looking_down(np.radians(rng.triangular(25, 45, 88)), rng.normal(0, 0.08), distance)
    eye[2] += 0.02
    view = photography.View([part[0] for part in parts], rotation, eye, SIDE, SIDE)
    seen = labels_seen(view.triangles, np.concatenate([part[1] for part in parts]), view.triangles[:, 0])
    labels, depth = np.append(seen, np.uint8(0))[view.hits.triangle], view.depth(rng)
    depth = photography.with_shadows_filled(depth) if rng.random() < 0.7 else depth
    picture = photography.develop(rng, view.light(rng), _colours(rng, view, labels, solids))
    if rng.random() < 0.5:  # many cameras sharpen
        sharpening = rng.uniform(0.5, 2)
        picture = cv2.addWeighted(picture, 1 + sharpening, cv2.GaussianBlur(picture, (0, 0), 1.3), -sharpening, 0)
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

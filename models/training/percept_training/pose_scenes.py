"""Renders cluttered tables as a BOP folder, as a Kinect would see them, for `percept eval pose`."""

import argparse
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import trange

from percept_training import kinect, meshes, resting
from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError
from percept_training.kinect import FOCAL

WIDTH, HEIGHT = 640, 480
CAMERA_MATRIX = [FOCAL, 0, 319.5, 0, FOCAL, 239.5, 0, 0, 1]
MIN_VISIBLE = 0.5
TARGETS, DISTRACTORS = 5, 8


@dataclass(frozen=True)
class Solid:
    triangles: Array
    down_directions: Array  # the directions that can point down
    probabilities: Array


@dataclass(frozen=True)
class Placed:
    number: int  # BOP's obj_id, or 0 for clutter
    triangles: Array  # in the camera's frame
    rotation: Array
    translation: Array


def _solid(triangles: Array) -> Solid:
    return Solid(triangles, *resting.resting_faces(triangles))


def _distractor(rng: Random, clutter: list[Solid]) -> Solid:
    if clutter and rng.random() < 0.4:
        return clutter[rng.integers(len(clutter))]
    size = rng.uniform([0.015, 0.015, 0.04], [0.05, 0.05, 0.22])
    return _solid(
        meshes.block([0, 0, 0], size * [2, 2, 1])
        if rng.random() < 0.6
        else meshes.lathe([(size[0], 0), (size[0], size[2])])
    )


def _lay_out(rng: Random, solids: list[tuple[int, Solid]], view: Array, eye: Array) -> list[Placed]:
    """Each rests on a face of its hull, or leans, as near the middle as it can. Clutter tends to the front."""
    table, placed = resting.Table(), []
    for number, solid in solids:
        down = solid.down_directions[rng.choice(len(solid.down_directions), p=solid.probabilities)]
        lean = meshes.rotation(rng.normal(0, 0.3, 3) * (rng.random() < 0.25))
        rotation = lean @ resting.frame_along(-down, rng.uniform(0, 2 * np.pi))
        spot = table.find_room(rng, meshes.moved(solid.triangles, rotation), (0, 0.04 if number else -0.1))
        if spot is not None:
            rotation, translation = view @ rotation, view @ (spot - eye)
            placed.append(Placed(number, meshes.moved(solid.triangles, rotation, translation), rotation, translation))
    return placed


def _visible_shares(placed: list[Placed], owner: Array) -> dict[int, float]:
    """Of each target's outline, in the picture or out of it."""
    shares = {}
    for index, item in enumerate(placed):
        if item.number:
            corners = item.triangles[..., :2] / item.triangles[..., 2:] * FOCAL
            low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
            grid = np.meshgrid(*(np.arange(low[axis], high[axis], 2) / FOCAL for axis in (0, 1)))
            alone = meshes.Caster(item.triangles).cast(0.0, np.dstack([*grid, np.ones(grid[0].shape)]))
            shares[index] = min(float((owner == index).sum() / (4 * np.isfinite(alone.distance).sum())), 1)
    return shares


def _render(rng: Random, models: dict[int, Solid], clutter: list[Solid], scene: Path, frame: int) -> list[Any]:
    """Writes one frame's pictures, and gives its truth."""
    elevation, distance, rays = (
        np.radians(rng.uniform(14, 50)),
        rng.uniform(0.75, 1.15),
        kinect.pixel_rays(WIDTH, HEIGHT),
    )
    view, eye = resting.looking_down(elevation, rng.normal(0, 0.12), distance)
    eye[2] += 0.05
    solids = [(int(number), models[number]) for number in rng.permutation(list(models))[:TARGETS]]
    solids += [(0, _distractor(rng, clutter)) for _ in range(DISTRACTORS)]
    placed = _lay_out(rng, [solids[index] for index in rng.permutation(len(solids))], view, eye)
    room = [
        meshes.block([-0.8, -0.6, -0.03], [0.8, 0.7, 0]),
        meshes.block([-3, 1.5, -0.8], [3, 1.6, 1.5]),
        meshes.block([-3, -1, -0.8], [3, 2, -0.75]),
    ]
    while True:
        parts = [*(item.triangles for item in placed), *(meshes.moved(part - eye, view) for part in room)]
        triangles = np.concatenate(parts)
        caster = meshes.Caster(triangles)
        hits = caster.cast(0.0, rays)
        owner = np.repeat(np.arange(len(parts) + 1), [*map(len, parts), 1])[hits.triangle]
        shares = _visible_shares(placed, owner)
        if min(shares.values(), default=1) >= MIN_VISIBLE:
            break
        del placed[min(shares, key=lambda index: shares[index])]
    incidence = kinect.incidence_of(triangles, hits, rays)
    depth = kinect.measure(rng, caster, rays, hits.distance, incidence)
    cv2.imwrite(str(scene / f"depth/{frame:06}.png"), np.round(1000 * depth).astype(np.uint16))
    colours = rng.uniform(90, 255, (len(parts) + 1, 3))[owner] * (0.3 + 0.7 * incidence[..., None])
    cv2.imwrite(str(scene / f"rgb/{frame:06}.jpg"), colours.astype(np.uint8))
    for slot, index in enumerate(shares):
        cv2.imwrite(str(scene / f"mask_visib/{frame:06}_{slot:06}.png"), (owner == index).astype(np.uint8) * 255)
    return [
        {
            "obj_id": placed[index].number,
            "cam_R_m2c": placed[index].rotation.ravel().tolist(),
            "cam_t_m2c": (1000 * placed[index].translation).tolist(),
            "visib_fract": share,
        }
        for index, share in shares.items()
    ]


def _gather_models(folders: list[Path], output: Path) -> dict[int, Solid]:
    """Numbers the meshes afresh, since every BOP dataset starts from 1."""
    output.mkdir(parents=True)
    models: dict[int, Solid] = {}
    information = {}
    for folder in folders:
        for original, entry in json.loads((folder / "models_info.json").read_text()).items():
            number, path = len(models) + 1, folder / f"obj_{int(original):06}.ply"
            shutil.copyfile(path, output / f"obj_{number:06}.ply")
            models[number], information[number] = _solid(0.001 * meshes.read(path)), entry
    (output / "models_info.json").write_text(json.dumps(information))
    return models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("models", type=Path, nargs="+", help="BOP's models folders, of parts 5 to 30 cm across")
    parser.add_argument("--clutter", type=Path, help="holds PLY meshes in metres, to lie among the parts")
    parser.add_argument("--frames", type=int, default=125, help="each shows up to five parts")
    parser.add_argument("--seed", type=int, default=1, help="another gives other scenes")
    arguments = parser.parse_args()
    try:
        models = _gather_models(arguments.models, arguments.output / "models")
        paths = sorted(arguments.clutter.rglob("*.ply")) if arguments.clutter else []
        clutter = [_solid(meshes.read(path)) for path in paths]
    except (DatasetError, OSError, ValueError) as error:
        sys.exit(str(error))
    scene = arguments.output / "test/000001"
    for part in ("rgb", "depth", "mask_visib"):
        (scene / part).mkdir(parents=True)
    truth = {
        frame: _render(np.random.default_rng([arguments.seed, frame]), models, clutter, scene, frame)
        for frame in trange(arguments.frames, unit="frame", mininterval=1 if sys.stderr.isatty() else 30)
    }
    information = {
        frame: [{"visib_fract": item.pop("visib_fract")} for item in items] for frame, items in truth.items()
    }
    cameras = {frame: {"cam_K": CAMERA_MATRIX, "depth_scale": 1.0} for frame in truth}
    for name, content in (("gt", truth), ("gt_info", information), ("camera", cameras)):
        (scene / f"scene_{name}.json").write_text(json.dumps(content))
    print(f"wrote {sum(map(len, truth.values()))} instances in {len(truth)} frames to {arguments.output}")


if __name__ == "__main__":
    main()

"""Renders totes of 30 to 40 copies of a machined part, dropped by physics, as a BOP folder for `percept eval pose`."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import trange

from percept_training import depth_cameras, meshes, physics, resting
from percept_training.pose import heaps, parts
from percept_training.pose.bop import Writer
from percept_training.pose.capture import capture, plain

HALF_SIZE, HEIGHT = np.array([0.18, 0.13]), 0.14  # metres, inside
CAMERAS = {"industrial": (depth_cameras.INDUSTRIAL, 1.0), "stereo": (depth_cameras.STEREO, 0.6)}  # and their heights
ROUND: dict[str, Any] = {"symmetries_continuous": [{"axis": [0, 0, 1], "offset": [0, 0, 0]}]}
FLIPPED: dict[str, Any] = {"symmetries_discrete": [np.diag([1, -1, -1, 1]).ravel().tolist()]}
SYMMETRIES = {"bracket": {}, "bushing": ROUND, "connecting-rod": FLIPPED, "billet": ROUND | FLIPPED}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("--camera", choices=CAMERAS, default="stereo", help="1944x1200 or 1280x720")
    parser.add_argument(
        "--frames", type=int, default=12, help="brackets, bushings, connecting rods and billets in turn"
    )
    parser.add_argument("--empty", type=int, default=1, help="frames of an empty tote, which come last")
    parser.add_argument("--seed", type=int, default=1, help="another gives other heaps")
    arguments = parser.parse_args()
    writer, world, kinds = Writer(arguments.output), physics.World(), []
    for number, (name, make) in enumerate(parts.STANDARD.items(), 1):
        kinds.append(heaps.part_of(number, make()))
        writer.add_model(number, kinds[-1].triangles, None, **SYMMETRIES[name])
    camera, distance = CAMERAS[arguments.camera]
    tote = np.concatenate([*heaps.tote_walls(HALF_SIZE, HEIGHT), meshes.block([*-HALF_SIZE, -0.01], [*HALF_SIZE, 0])])
    furniture = [tote, meshes.block([-2, -2, -0.03], [2, 2, -0.01])]
    for frame in trange(arguments.frames + arguments.empty, unit="frame", mininterval=10):
        rng = np.random.default_rng([arguments.seed, frame])
        count = int(rng.integers(30, 41)) * (frame < arguments.frames)
        placed = heaps.drop(rng, world, [kinds[frame % len(kinds)]] * count, HALF_SIZE)
        viewpoint = resting.looking_down(np.radians(rng.uniform(78, 87)), rng.normal(0, 0.05), distance)
        paints = [plain([0.62, 0.63, 0.65])] * count + [plain([0.15, 0.25, 0.5]), plain([0.7, 0.65, 0.55])]
        capture(rng, writer, camera, viewpoint, placed, furniture, paints)


if __name__ == "__main__":
    main()

"""Renders checking positions of a machine-tending cell: a PASCAL VOC folder with verdicts.csv and cameras."""

import argparse
import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from percept_training.arrays import Random
from percept_training.cell.litter import add_litter
from percept_training.cell.photograph import photograph, random_camera
from percept_training.cell.scene import CLASSES, random_scene
from percept_training.cell.shapes import STYLES
from percept_training.segment import voc
from percept_training.segment.pictures import Labelled

SCENES_PER_CAMERA = 100
RANGE_NOISE = 0.0015  # metres
# True clearances in metres, a third of the scenes from each.
CLEARANCES = ((-0.0095, 0.0095), (0.0105, 0.08), (-0.06, -0.0105))
CYCLE = 12  # of scenes with one kind of clearance: one for each style of obstacle, and the rest with none


def _render(arguments: argparse.Namespace, rows: list[list[str]]) -> Iterator[Labelled]:
    styles = STYLES[arguments.styles]
    for index in trange(arguments.count, unit="scene", mininterval=1 if sys.stderr.isatty() else 30):
        rng: Random = np.random.default_rng([arguments.seed, list(STYLES).index(arguments.styles), index])
        lens = f"lens{index // SCENES_PER_CAMERA}"
        if index % SCENES_PER_CAMERA == 0:
            camera = random_camera(rng, arguments.width)
            (arguments.output / f"cameras/{lens}.json").write_text(json.dumps(camera.document) + "\n")
        turn = index // len(CLEARANCES) % CYCLE
        obstacle = styles.obstacles[turn] if turn < len(styles.obstacles) else None
        scene = random_scene(rng, styles, rng.uniform(*CLEARANCES[index % len(CLEARANCES)]), obstacle)
        verdict, reading = "clear" if scene.clearance > 0 else "collision", scene.range + rng.normal(0, RANGE_NOISE)
        rows.append([f"{index:06}", verdict, f"{reading:.4f}", lens, f"{scene.clearance:.5f}"])
        picture = photograph(rng, scene, camera, styles.patterns)
        yield Labelled(f"{index:06}", *(add_litter(rng, *picture) if arguments.litter else picture))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("--styles", choices=STYLES, default="train", help="which doors, parts and textures")
    parser.add_argument("--count", type=int, default=3000, help="scenes")
    parser.add_argument("--width", type=int, default=1152, help="of a picture")
    parser.add_argument("--seed", type=int, default=1, help="another gives other scenes")
    parser.add_argument("--litter", action="store_true", help="paint in more obstacles, and write no verdicts")
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.seed < 0 or not 128 <= arguments.width <= 4608:
        parser.error("--count starts at 1, --seed at 0, and --width is from 128 to 4608")
    if arguments.output.exists():
        sys.exit(f"{arguments.output} exists; name a new folder")
    cv2.setNumThreads(1)
    (arguments.output / "cameras").mkdir(parents=True)
    rows = [["name", "verdict", "range", "camera", "clearance"]]
    voc.write(arguments.output, CLASSES, _render(arguments, rows))
    if arguments.litter:
        return
    with (arguments.output / "verdicts.csv").open("w", newline="") as table:
        csv.writer(table).writerows(rows)


if __name__ == "__main__":
    main()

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
from percept_training.cell.photograph import photograph, random_camera
from percept_training.cell.scene import CLASSES, random_scene
from percept_training.cell.shapes import STYLES
from percept_training.segment import voc
from percept_training.segment.pictures import Labelled

SCENES_PER_CAMERA = 100
RANGE_NOISE = 0.0015  # metres
# True clearances in metres, a third of the scenes from each.
CLEARANCES = ((-0.0095, 0.0095), (0.0105, 0.08), (-0.06, -0.0105))


def _render(arguments: argparse.Namespace, rows: list[list[str]]) -> Iterator[Labelled]:
    styles = STYLES[arguments.styles]
    for index in trange(arguments.count, unit="scene", mininterval=1 if sys.stderr.isatty() else 30):
        rng: Random = np.random.default_rng([arguments.seed, list(STYLES).index(arguments.styles), index])
        lens = f"lens{index // SCENES_PER_CAMERA}"
        if index % SCENES_PER_CAMERA == 0:
            camera = random_camera(rng, arguments.width)
            (arguments.output / f"cameras/{lens}.json").write_text(json.dumps(camera.document) + "\n")
        turn = index // len(CLEARANCES) % (2 * len(styles.obstacles))
        obstacle = styles.obstacles[turn] if turn < len(styles.obstacles) else None
        wanted = rng.uniform(*CLEARANCES[index % len(CLEARANCES)])
        scene = random_scene(rng, styles, wanted, obstacle, arguments.inside == "perforated")
        verdict, reading = "clear" if scene.clearance > 0 else "collision", scene.range + rng.normal(0, RANGE_NOISE)
        rows.append([f"{index:06}", verdict, f"{reading:.4f}", lens, f"{scene.clearance:.5f}", obstacle or ""])
        yield Labelled(f"{index:06}", *photograph(rng, scene, camera, styles.patterns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("--styles", choices=STYLES, default="train", help="which doors, parts and textures")
    parser.add_argument("--count", type=int, default=3000, help="scenes")
    parser.add_argument("--width", type=int, default=1152, help="of a picture")
    parser.add_argument("--seed", type=int, default=1, help="another gives other scenes")
    parser.add_argument("--inside", choices=("perforated", "plain"), default="perforated", help="of the machine")
    arguments = parser.parse_args()
    if arguments.count < 1 or arguments.seed < 0 or not 128 <= arguments.width <= 4608:
        parser.error("--count starts at 1, --seed at 0, and --width is from 128 to 4608")
    if arguments.output.exists():
        sys.exit(f"{arguments.output} exists; name a new folder")
    cv2.setNumThreads(1)
    (arguments.output / "cameras").mkdir(parents=True)
    rows = [["name", "verdict", "range", "camera", "clearance", "obstacle"]]
    voc.write(arguments.output, CLASSES, _render(arguments, rows))
    with (arguments.output / "verdicts.csv").open("w", newline="") as table:
        csv.writer(table).writerows(rows)


if __name__ == "__main__":
    main()

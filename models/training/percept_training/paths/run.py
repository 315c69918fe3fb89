"""Checks a daemon's verdicts on paths through rendered scenes, or through a folder of real depth frames.

It stores some grippers and objects there, whose names start with `paths-`.
"""

import argparse
import sys
from pathlib import Path

import cv2
import requests
from tqdm import tqdm

from percept_training.paths import real, rendered
from percept_training.paths.client import Checker
from percept_training.paths.scenes import STYLES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--url", default="http://localhost:8470", help="of the daemon")
    add("--styles", choices=STYLES, default="test", help="which doors, grippers, parts and paths")
    add("--count", type=int, default=5000, help="rendered scenes")
    add("--seed", type=int, default=1, help="another gives other scenes and paths")
    add("--frames", type=Path, help="in place of rendering: a folder of NAME_depth.png, with camera.json")
    add("--every", type=int, default=1, help="take one in so many of those frames")
    arguments = parser.parse_args()
    if min(arguments.count, arguments.every) < 1 or arguments.seed < 0:
        parser.error("--count and --every start at 1, and --seed at 0")
    cv2.setNumThreads(1)
    checker = Checker(arguments.url)
    try:
        if arguments.frames:
            print(real.report(real.run(checker, arguments.frames, arguments.seed, arguments.every)))
            return
        outcomes = rendered.run(checker, arguments.styles, arguments.seed, arguments.count)
        interval = 1 if sys.stderr.isatty() else 30
        print(rendered.report(list(tqdm(outcomes, total=arguments.count, unit="scene", mininterval=interval))))
    except requests.RequestException as error:
        sys.exit(f"{arguments.url}: {error}")


if __name__ == "__main__":
    main()

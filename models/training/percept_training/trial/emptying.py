"""Empties simulated totes with a running perceptd's answers, or clears five objects from a table."""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from percept_training import meshes, physics, resting
from percept_training.arrays import Array, Random
from percept_training.pose import parts
from percept_training.trial import baseline, goods, grippers, robot, tote
from percept_training.trial.arm import Arm
from percept_training.trial.cameras import CAMERA, FixedStereo
from percept_training.trial.pose import Pose

LIFTED = 0.1  # metres
TABLE = meshes.block([-1.5, -1.5, -0.03], [1.5, 1.5, 0])
Chooser = Callable[[Array, Array], Any]  # from an image and its depth to a grasp, or None


@dataclass
class Cell:
    world: physics.World
    camera: FixedStereo
    bin_bodies: set[int]
    patience: int  # failures in a row


def _camera_pose(rng: Random, tilt: float, distance: float) -> Pose:
    rotation, eye = resting.looking_down(np.pi / 2 - tilt, rng.normal(0, 0.05), distance)
    return Pose(rotation.T, eye)


def _tote_cell(rng: Random, world: physics.World, solids: list[physics.Solid]) -> Cell:
    """The tote is up to 15 mm and 3 degrees from where it is stored."""
    placed = tote.place(
        world, Pose(meshes.rotation([0, 0, rng.uniform(-0.05, 0.05)]), np.array([*rng.uniform(-0.015, 0.015, 2), 0]))
    )
    tote.fill(rng, world, placed, solids)
    pose = _camera_pose(rng, np.radians(rng.uniform(2, 8)), rng.uniform(0.62, 0.7))
    camera = FixedStereo(
        rng,
        world,
        pose,
        [placed.triangles, meshes.moved(TABLE, None, [0, 0, -tote.WALL])],
        alike=solids[0] is solids[1],
    )
    return Cell(world, camera, placed.bodies, 3)


def _table_cell(rng: Random, world: physics.World, solids: list[physics.Solid], *, piled: bool) -> Cell:
    """Dropped on one spot, or standing upright and close together. The camera is 60 degrees off vertical."""
    for index, solid in enumerate(solids):
        if piled:
            world.scatter(rng, solid, resting.random_rest(rng, solid.hull), 0.04)
            continue
        faces, shares = resting.resting_faces(solid.hull)
        heights = np.ptp(solid.hull @ faces.T, axis=0) * (shares > 0.05)
        spot = 0.075 * np.array([np.cos(index * np.pi / 2), np.sin(index * np.pi / 2)]) * (index > 0) + rng.normal(
            0, 0.004, 2
        )
        world.drop(solid, resting.frame_along(-faces[heights.argmax()], rng.uniform(0, 2 * np.pi)), spot)
    world.settle(2)
    around = Pose(meshes.rotation([0, 0, rng.uniform(0, 2 * np.pi)]), np.zeros(3))
    return Cell(world, FixedStereo(rng, world, around @ _camera_pose(rng, np.radians(60), 0.6), [TABLE]), set(), 2)


def _empty(cell: Cell, arm: Arm, choose: Chooser) -> Counter[str]:
    """Until nothing is left, there is no answer, or too many attempts in a row have failed."""
    world, counts, failures = cell.world, Counter(objects=len(cell.world.bodies)), 0
    while world.bodies and failures < cell.patience and (grasp := choose(*cell.camera.frame(arm.rng))) is not None:
        before = {body: world.position(body)[2] for body in world.bodies}
        robot.execute(arm, grasp)
        lifted = [body for body, height in before.items() if world.position(body)[2] > height + LIFTED]
        arm.leave()
        for body in lifted:
            world.remove(body)
        world.settle(0.6)
        failures = 0 if lifted else failures + 1
        counts.update(attempts=1, successes=bool(lifted), removed=len(lifted), doubles=len(lifted) > 1)
        counts.update(contacts=bool(arm.struck & cell.bin_bodies))
    return counts


def _lay_out(method: str, rng: Random, world: physics.World, part: str, count: int, cache: Path) -> Cell:
    world.clear()
    if method in ("taught", "mesh"):
        return _tote_cell(rng, world, [physics.solid_of_pieces(parts.STANDARD[part](), cache)] * count)
    make = goods.packaged if method in ("suction", "standing") else goods.mixed
    solids = [physics.solid_of_pieces(make(rng), cache) for _ in range(5 if method in ("piled", "standing") else count)]
    if method in ("piled", "standing"):
        return _table_cell(rng, world, solids, piled=method == "piled")
    return _tote_cell(rng, world, solids)


def run_round(
    arguments: argparse.Namespace, method: str, index: int, world: physics.World, cache: Path
) -> Counter[str]:
    rng, part = np.random.default_rng([arguments.seed, index]), list(goods.TAUGHT)[index % len(goods.TAUGHT)]
    cell = _lay_out(method, rng, world, part, arguments.objects, cache)
    gripper = (
        grippers.Cup(world, grippers.CUP) if method == "suction" else grippers.Fingers(world, grippers.BIN_FINGERS)
    )
    arm, mounting = Arm(gripper, rng), cell.camera.pose.shaken(rng)
    if arguments.baseline:
        return _empty(
            cell,
            arm,
            lambda _, depth: baseline.topmost_grasp(depth, mounting, tote.FLOOR, on_surface=method == "suction"),
        )
    sight = robot.Sight(arguments.url, CAMERA | {"mounting": {"parent": "base"} | mounting.to_json()}, gripper.document)
    if cell.bin_bodies and arguments.stored_bin:
        sight.store_bin(tote.DOCUMENT | Pose(np.eye(3), np.zeros(3)).to_json())
    if method in ("taught", "mesh"):
        sight.store_part(part, np.concatenate(parts.STANDARD[part]()), goods.TAUGHT[part] if method == "taught" else [])
    return _empty(cell, arm, lambda image, depth: sight.first_grasp(image if arguments.colour else None, depth))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add, switch = parser.add_argument, argparse.BooleanOptionalAction
    add(
        "methods",
        nargs="+",
        choices=["fingers", "suction", "taught", "mesh", "piled", "standing"],
        help="the last two are on a table",
    )
    add(
        "--url",
        default="http://127.0.0.1:8470",
        help="the daemon, where things whose names start with `trial` are stored",
    )
    add("--rounds", type=int, default=20, help="totes or tables")
    add("--objects", type=int, default=20, help="in each tote")
    add("--seed", type=int, default=1, help="another gives other scenes")
    add("--baseline", action="store_true", help="grasp straight down at the highest point, with no daemon")
    add("--stored-bin", action=switch, default=True, help="or else the tote has to be recognised")
    add("--colour", action=switch, default=True, help="post the image with the depth")
    return parser.parse_args()


def main() -> None:
    arguments, world = parse_arguments(), physics.World()
    print("method      objects  removed  attempts  succeeded  two at once  struck the bin")
    for method in arguments.methods:
        counts: Counter[str] = Counter()
        for index in range(arguments.rounds):
            try:
                with tempfile.TemporaryDirectory() as cache:
                    counts.update(own := run_round(arguments, method, index, world, Path(cache)))
            except OSError as error:
                sys.exit(str(error))
            print(method, index, dict(own), file=sys.stderr)
        removed, succeeded = (
            counts["removed"] / max(counts["objects"], 1),
            counts["successes"] / max(counts["attempts"], 1),
        )
        print(
            f"{method:10}{counts['objects']:9}{removed:9.1%}{counts['attempts']:10}"
            f"{succeeded:11.1%}{counts['doubles']:13}{counts['contacts']:16}",
            flush=True,
        )


if __name__ == "__main__":
    main()

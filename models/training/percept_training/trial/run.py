"""Calibrates a simulated wrist camera, and then picks things up with a running perceptd's answers."""

import argparse
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import open3d
import pybullet

from percept_training import kinect, meshes, physics, resting
from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError
from percept_training.trial import baseline, robot
from percept_training.trial.arm import Arm
from percept_training.trial.cameras import HEIGHT, MOUNTING, WIDTH, kinect_frame
from percept_training.trial.grippers import FINGERS, Fingers
from percept_training.trial.pose import Pose
from percept_training.trial.target import Target

MAX_TILT = np.radians(40)
CALIBRATION_VIEWS, HEAP = 15, 5
SPARE_OPENING, LIFTED = 0.01, 0.1  # metres
MAX_METRES = 2  # a larger mesh is in millimetres


def read_solid(path: Path, cache: Path) -> physics.Solid:
    """PyBullet collides convex shapes only, so the mesh is cut into such pieces, once."""
    triangles = meshes.read(path)
    solid = physics.solid_of(triangles * (1 if np.ptp(triangles, axis=(0, 1)).max() < MAX_METRES else 0.001))
    pieces = cache / f"{zlib.crc32(solid.triangles.tobytes()):08x}.obj"
    if not pieces.exists():
        mesh, whole = open3d.geometry.TriangleMesh(), cache / "whole.obj"
        mesh.vertices = open3d.utility.Vector3dVector(solid.triangles.reshape(-1, 3))
        mesh.triangles = open3d.utility.Vector3iVector(np.arange(len(mesh.vertices), dtype=np.int32).reshape(-1, 3))
        open3d.io.write_triangle_mesh(whole, mesh)
        pybullet.vhacd(str(whole), str(pieces), str(cache / "log"), resolution=100_000, concavity=0.002)
    return replace(solid, pieces=pieces)


def fits_gripper(triangles: Array, centre: Array) -> bool:
    """Whether, as it lies, some finger-wide slice through its centre of mass is narrow enough."""
    mix = np.random.default_rng(0).dirichlet(np.ones(3), (len(triangles), 1 + 40_000 // len(triangles)))
    points = (mix @ triangles).reshape(-1, 3)[:, :2] - centre[:2]
    for angle in np.arange(18) * np.pi / 18:
        along, aside = points @ [np.cos(angle), np.sin(angle)], points @ [-np.sin(angle), np.cos(angle)]
        inside = along[np.abs(aside) < FINGERS["finger_width"] / 2]
        if len(inside) and np.ptp(inside) < FINGERS["max_opening"] - SPARE_OPENING:
            return True
    return False


def lay_out(rng: Random, world: physics.World, solids: list[physics.Solid], count: int) -> list[int]:
    """Drops things that fit the gripper on one spot. Gives their indices."""
    for _ in range(100):
        world.clear()
        chosen = rng.choice(len(solids), count, replace=len(solids) < count)
        bodies = [world.scatter(rng, solids[i], resting.random_rest(rng, solids[i].hull), 0.08) for i in chosen]
        world.settle(3)
        places = [world.position(body) for body in bodies]
        fitting = [fits_gripper(world.triangles(body), place) for body, place in zip(bodies, places, strict=True)]
        if np.abs(places)[:, :2].max() < 0.2 and 2 * sum(fitting) > count:
            return [int(index) for index in chosen]
    raise DatasetError("too few of these meshes fit the gripper")


def tool_pose_to_see(rng: Random, tilt: float, distance: float, roll: float, wander: float) -> Pose:
    """The pose of the tool centre that points the camera at the middle of the table, give or take `wander`."""
    rotation, eye = resting.looking_down(np.pi / 2 - tilt, roll, distance)
    around = Pose(meshes.rotation([0, 0, rng.uniform(0, 2 * np.pi)]), np.array([*rng.normal(0, wander, 2), 0]))
    return around @ Pose(rotation.T, eye) @ MOUNTING.inverse()


def calibration_views(rng: Random) -> list[Pose]:
    return [
        tool_pose_to_see(rng, np.radians(rng.uniform(10, 40)), rng.uniform(0.35, 0.55), rng.uniform(-1, 1), 0.025)
        for _ in range(CALIBRATION_VIEWS)
    ]


def photograph_target(arm: Arm, target: Target) -> Array:
    seen = (arm.pose @ MOUNTING).inverse() @ Pose(np.diag([1.0, -1, -1]), np.zeros(3))
    return target.photograph(arm.rng, seen.rotation, seen.position, kinect.pixel_rays(WIDTH, HEIGHT))


def lifts(world: physics.World, arm: Arm, grasp: Any) -> bool:
    if grasp is None:
        return False
    before = {body: world.position(body)[2] for body in world.bodies}
    robot.execute(arm, grasp)
    world.run(0.4)
    return any(world.position(body)[2] > height + LIFTED for body, height in before.items())


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("meshes", type=Path, nargs="+", help="PLY, STL or OBJ files, in metres or millimetres")
    add("--url", default="http://127.0.0.1:8470", help="the daemon, where a camera and a gripper `trial` are stored")
    add("--percept", type=Path, default="percept", help="the program")
    add("--trials", type=int, default=300, help="every second one is a heap")
    add("--heaps", action=argparse.BooleanOptionalAction, default=True, help="or else those trials are skipped")
    add("--seed", type=int, default=1, help="another gives other scenes")
    add("--cache", type=Path, help="a folder that keeps the meshes' convex pieces")
    add("--colour", action=argparse.BooleanOptionalAction, default=True, help="post the image with the depth")
    return parser.parse_args()


def _run(arguments: argparse.Namespace, folder: Path) -> Counter[tuple[str, str]]:
    world, rng = physics.World(), np.random.default_rng(arguments.seed)
    (cache := arguments.cache or folder).mkdir(exist_ok=True)
    solids = [read_solid(path, cache) for path in arguments.meshes]
    arm, target = (
        Arm(Fingers(world, FINGERS), rng),
        Target(subprocess.check_output([arguments.percept, "calibrate", "target"], text=True)),
    )
    camera = robot.calibrate(
        arm, lambda: photograph_target(arm, target), calibration_views(rng), arguments.percept, folder
    )
    sight, mounting = robot.Sight(arguments.url, camera, FINGERS), Pose.from_json(camera["mounting"])
    counts: Counter[tuple[str, str]] = Counter()
    for trial in range(0, arguments.trials, 1 if arguments.heaps else 2):
        arm.rng = rng = np.random.default_rng([arguments.seed, trial])
        kind, count = ("heap", HEAP) if trial % 2 else ("single", 1)
        chosen = lay_out(rng, world, solids, count)
        scene = world.snapshot()
        arm.jump_to(tool_pose_to_see(rng, rng.uniform(0, MAX_TILT), rng.uniform(0.55, 0.75), rng.normal(0, 0.2), 0.02))
        image, depth = kinect_frame(rng, world, arm.pose @ MOUNTING)
        ours = sight.first_grasp(image if arguments.colour else None, depth, arm.reported_pose)
        plain = baseline.first_grasp(depth, arm.reported_pose @ mounting)
        outcomes = {"trials": True, "unanswered": ours is None, "lifted": lifts(world, arm, ours)}
        outcomes["touched"] = ours is not None and arm.touched
        world.restore(scene)
        outcomes["baseline"] = lifts(world, arm, plain)
        happened = [name for name, is_so in outcomes.items() if is_so]
        counts.update((kind, name) for name in happened)
        print(trial, *happened[1:], "-", *(arguments.meshes[index].stem for index in chosen), file=sys.stderr)
    return counts


def main() -> None:
    arguments = _parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as folder:
            counts = _run(arguments, Path(folder))
    except (DatasetError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    print(f"\n{'scenes':8}{'trials':>8}{'lifted':>10}{'baseline':>10}{'no answer':>11}{'touched on the way in':>23}")
    for kind in ("single", "heap"):
        total = counts[kind, "trials"]
        lifted, plain, none, touched = (
            counts[kind, name] / max(total, 1) for name in ("lifted", "baseline", "unanswered", "touched")
        )
        print(f"{kind:8}{total:8}{lifted:10.1%}{plain:10.1%}{none:11.1%}{touched:23.1%}")


if __name__ == "__main__":
    main()

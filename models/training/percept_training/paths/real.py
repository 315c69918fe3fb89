"""Paths made from the points of real frames: some end behind a surface, and some keep in front of all."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path as FilePath

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from percept_training.arrays import Array, Random
from percept_training.paths.client import Checker
from percept_training.paths.scenes import Load
from percept_training.paths.solids import Path, block, rod

BEHIND, IN_FRONT, MARGIN = 0.02, 0.05, 0.01  # metres
MAX_HOLES = (
    0.01  # the share of the pixels behind a path. Even so few may be a rod, so paths with any are counted apart.
)
MAX_RANGE, TRIES = 2.5, 30
_FINGERS = [block([x, -0.01, -0.05], [x + 0.01, 0.01, 0]) for x in (0.0425, -0.0525)]
LOADS = (
    Load({"max_opening": 0.085}, [*_FINGERS, block([-0.0525, -0.02, -0.09], [0.0525, 0.02, -0.05])], [], None),
    Load({"type": "suction", "cup_diameter": 0.02, "body": []}, [rod([0, 0, -0.02], [0, 0, 0], 0.02)], [], None),
)


def frames(folder: FilePath) -> Iterator[tuple[Array, tuple[float, ...]]]:
    """Each NAME_depth.png, in metres, with the intrinsics of its NAME_camera.json or of the nearest camera.json."""
    for file in sorted(folder.rglob("*_depth.png")):
        own = file.with_name(file.name.replace("depth.png", "camera.json"))
        found = next(path for path in (own, *(above / "camera.json" for above in file.parents)) if path.exists())
        camera, counts = json.loads(found.read_text()), np.asarray(cv2.imread(str(file), cv2.IMREAD_UNCHANGED))
        yield counts * (counts < 65535) * camera["depth_scale"], tuple(camera["intrinsics"])


def _approach(rng: Random, depth: Array, intrinsics: tuple[float, ...], load: Load) -> tuple[Path, Array]:
    """A straight move that ends with the first solid's tip at a measured point, and the ray to that point."""
    v, u = np.unravel_index(rng.choice(np.flatnonzero((depth > 0) & (depth < MAX_RANGE))), depth.shape)
    point = depth[v, u] * np.array([(u - intrinsics[2]) / intrinsics[0], (v - intrinsics[3]) / intrinsics[1], 1])
    ray = point / np.linalg.norm(point)
    heading = ray + rng.normal(0, 0.2, 3)
    rotation = Rotation.align_vectors(heading, [0, 0, 1])[0] * Rotation.from_rotvec([0, 0, rng.uniform(0, 7)])
    end = point - rotation.apply(load.hand[0].position * [1, 1, 0])
    start = end - rotation.apply([0, 0, rng.uniform(0.08, 0.2)])
    return Path(np.array([start, end]), Rotation.concatenate([rotation, rotation])), ray


def _lead(depth: Array, intrinsics: tuple[float, ...], load: Load, path: Path) -> tuple[float, bool] | None:
    """How far all that is behind a path and its margin lies beyond the path, and whether it has holes.

    None if it is out of view, or has too many.
    """
    corners = np.concatenate([solid.triangles() for solid in load.hand]).reshape(-1, 3)
    corners = (path.rotations[0].apply(corners) + path.positions[:, None]).reshape(-1, 3)
    if corners[:, 2].min() < 0.1:
        return None
    pixels = corners[:, :2] / corners[:, 2:] * intrinsics[:2] + intrinsics[2:]
    radius = int(1.2 * MARGIN * intrinsics[0] / corners[:, 2].min()) + 2
    if pixels.min() < radius or (pixels.max(axis=0) + radius >= depth.shape[::-1]).any():
        return None
    hull, covered = cv2.convexHull(pixels.astype(np.int32)), np.zeros(depth.shape, np.uint8)
    cv2.polylines(cv2.fillConvexPoly(covered, hull, (1,)), [hull], True, (1,), 2 * radius)
    behind = depth[covered > 0]
    holes = np.mean(behind == 0)
    return (behind[behind > 0].min() - corners[:, 2].max(), bool(holes > 0)) if holes <= MAX_HOLES else None


def _in_front(rng: Random, depth: Array, intrinsics: tuple[float, ...], load: Load) -> list[tuple[str, Path]]:
    """One path with its kind, or none."""
    for _ in range(TRIES):
        path, ray = _approach(rng, depth, intrinsics, load)
        for _ in range(4):
            found = _lead(depth, intrinsics, load, path)
            if found is None:
                break
            lead, has_holes = found
            if lead >= IN_FRONT:
                return [("in front, with holes" if has_holes else "in front", path)]
            path = path.moved(np.eye(3), (lead - IN_FRONT - 0.001) * ray / ray[2])
    return []


def run(checker: Checker, folder: FilePath, seed: int, every: int) -> Counter[tuple[str, str, str]]:
    """Counts the kind of path, the verdict and its reason. Each frame gets one of each kind for each load."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for index, (depth, intrinsics) in enumerate(frames(folder)):
        rng = np.random.default_rng([seed, index])
        for load in LOADS if index % every == 0 else ():
            path, ray = _approach(rng, depth, intrinsics, load)
            behind = path.moved(np.eye(3), ray * (BEHIND + rng.choice([0, rng.uniform(0, 0.1)])))
            for kind, tried in [("behind", behind), *_in_front(rng, depth, intrinsics, load)]:
                answer = checker.check(depth, intrinsics, load, tried)
                counts[kind, answer["verdict"], answer["reason"]] += 1
    return counts


def report(counts: Counter[tuple[str, str, str]]) -> str:
    return "\n".join(f"{kind:22}{verdict:11}{reason:15}{n:6}" for (kind, verdict, reason), n in sorted(counts.items()))

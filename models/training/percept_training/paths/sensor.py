"""A scene as a stereo camera measures it, and whether that shows all of a path."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from percept_training import meshes
from percept_training.arrays import Array, Random
from percept_training.depth_cameras import STEREO, DepthCamera
from percept_training.paths.scenes import CALIBRATION_ERROR, Scene
from percept_training.paths.solids import reach_of

CAMERA = replace(STEREO, width=640, height=480, focal=600, blur=1.5, max_blurred=0.03, ragged=0.5, dropout=0)
INTRINSICS = (CAMERA.focal, CAMERA.focal, (CAMERA.width - 1) / 2, (CAMERA.height - 1) / 2)
STRIDE = 3  # pixels between the first rays; the thinnest cable is about as wide
SHADOW_PIXELS = 30  # the gripper's own stereo shadow is no wider
MAX_SPECKLES = 400  # in a frame, of up to 3x3 pixels


@dataclass(frozen=True)
class Measurement:
    depth: Array  # in metres, with 0 at a hole
    true_depth: Array  # 0 at every hole but speckles and those beside the gripper
    caster: meshes.Caster
    baseline: float


@cache
def _rays() -> tuple[Array, Array]:
    rays = CAMERA.rays()
    return rays, np.linalg.norm(rays, axis=-1)


def _random_camera(rng: Random, depth: Array) -> DepthCamera:
    """Its noise is given at 1 m."""
    growth = float(np.median(depth[::16, ::16])) ** 2
    white, ripple = rng.uniform(0.0003, 0.002), rng.uniform(0.0003, 0.0012)
    return replace(
        CAMERA,
        baseline=rng.choice([-0.05, 0.05]),
        white=white * growth,
        ripple=ripple * growth,
        ripple_pixels=rng.uniform(2, 8),
        warp=CAMERA.warp * growth,
        fattening=int(rng.integers(2)),
    )


def _triangles_seen(caster: meshes.Caster, rays: Array) -> Array:
    """Casts sparse rays first, and the rest only near where those disagree."""
    sparse = caster.cast(0.0, rays[::STRIDE, ::STRIDE]).triangle.astype(np.float32)
    edges = cv2.morphologyEx(sparse, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0
    seen, is_near_edge = (
        each.repeat(STRIDE, axis=0).repeat(STRIDE, axis=1)[: CAMERA.height, : CAMERA.width]
        for each in (sparse.astype(np.int32), edges)
    )
    seen[is_near_edge] = caster.cast(0.0, rays[is_near_edge]).triangle
    return np.asarray(seen)


def measure(rng: Random, scene: Scene) -> Measurement:
    solids = scene.solids + scene.seen
    each = [solid.triangles() for solid in solids]
    triangles, (rays, lengths) = np.concatenate(each), _rays()
    caster = meshes.Caster(triangles)
    seen, normals = _triangles_seen(caster, rays), np.nan_to_num(meshes.facing_normals(triangles))
    # A last row stands for the rays that miss.
    offsets = np.append(np.abs((normals * triangles[:, 0]).sum(axis=1)), np.inf).astype(np.float32)
    normals = np.vstack([normals, [0, 0, 1]]).astype(np.float32)
    gives_depth = np.append(np.repeat([solid.gives_depth for solid in solids], [len(part) for part in each]), False)
    slant = np.abs(np.einsum("vuk,vuk->vu", normals.take(seen, axis=0), rays)).clip(1e-6)
    z, incidence = offsets.take(seen) / slant, slant / lengths * gives_depth.take(seen)
    camera = _random_camera(rng, np.minimum(z, 5))
    depth = camera.measure(rng, caster, rays, z, incidence)
    is_carried = (seen >= sum(len(part) for part in each[: len(scene.solids)])) & (seen < len(triangles))
    is_beside = cv2.dilate(is_carried.astype(np.uint8), np.ones((3, 2 * SHADOW_PIXELS + 1), np.uint8)) > 0
    true_depth = np.where((depth > 0) | (is_beside & gives_depth.take(seen)), z, 0)
    for u, v, width, height in rng.integers(1, (CAMERA.width, CAMERA.height, 4, 4), (rng.integers(MAX_SPECKLES), 4)):
        depth[v : v + height, u : u + width] = 0
    return Measurement(depth, true_depth, caster, camera.baseline)


def is_in_view(rng: Random, scene: Scene, seen: Measurement, spare: float) -> bool:
    """Whether both cameras see all of the swept volume and `spare` round it, and something was measured behind that.

    What is as near as that to a gripper in the picture does not count.
    """
    carried = scene.load.hand + scene.load.part
    stations = scene.path.stations(0.01, reach_of(carried))
    shell = np.concatenate([solid.shell(rng, 1500, spare) for solid in carried])
    points = np.concatenate(
        [
            meshes.moved(shell[index % 8 :: 8], rotation, position)
            for index, (rotation, position) in enumerate(
                zip(stations.rotations.as_matrix(), stations.positions, strict=True)
            )
        ]
    )
    u, v = np.rint(points[:, :2] / points[:, 2:] * CAMERA.focal + INTRINSICS[2:]).astype(int).T
    behind = np.pad(seen.true_depth, 1)[v.clip(-1, CAMERA.height) + 1, u.clip(-1, CAMERA.width) + 1]
    second = np.array([seen.baseline, 0, 0])
    unseen = points[(behind < points[:, 2]) | (seen.caster.cast(second, points - second).distance < 1)]
    for solid in scene.seen:
        unseen = unseen[np.linalg.norm(solid.nearest(unseen) - unseen, axis=1) > spare + 3 * CALIBRATION_ERROR]
    return len(unseen) == 0

"""Times masked pose requests beside OpenCV's point pair features with ICP, and our ICP beside Open3D's.

Run it on a quiet machine with `make -C build bench-poses BENCH_FLAGS="DATASET/SPLIT..."`.
"""

import argparse
import itertools
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import open3d
from open3d.pipelines import registration

import bop_scores
from daemon import Daemon, run_program
from parts import pose
from timing import median_ms, poster, report

ICP_ROUNDS, ICP_POINTS = 30, 4000


def surfels(cloud):
    return np.hstack([cloud.points, cloud.normals])


def masked_cloud(fields, mask, diameter):
    depth = cv2.imdecode(np.frombuffer(fields["depth"], np.uint8), cv2.IMREAD_UNCHANGED) * fields["depth_scale"]
    v, u = np.nonzero((depth > 0) & (cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE) > 0))
    fx, fy, cx, cy = fields["intrinsics"]
    points = np.column_stack([(u - cx) / fx, (v - cy) / fy, np.ones(len(u))]) * depth[v, u, None]
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)).voxel_down_sample(diameter / 100)
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamHybrid(max(0.05 * diameter, 0.008), 80))
    cloud.orient_normals_towards_camera_location()
    return cloud


class Peer:
    """One object as OpenCV holds it, with the settings of its own sample. Training is not timed."""

    def __init__(self, path):
        mesh = open3d.io.read_triangle_mesh(str(path)).scale(0.001, [0, 0, 0]).compute_vertex_normals()
        open3d.utility.random.seed(1)
        self.cloud = mesh.sample_points_uniformly(10000).normalize_normals()
        self.points = surfels(self.cloud).astype(np.float32)
        self.detector = cv2.ppf_match_3d.PPF3DDetector(0.05, 0.05)
        self.detector.trainModel(self.points)

    def find(self, cloud):
        scene = surfels(cloud).astype(np.float32)
        guesses = self.detector.match(scene, 1 / 5, 0.05)[:5]
        _, refined = cv2.ppf_match_3d.ICP(100, 0.005, 2.5, 8).registerModelToScene(self.points, scene, guesses)
        return {"matrix": min(refined, key=lambda found: found.residual).pose}


def time_icp(folder, model, cloud, truth, diameter):
    """Both start 5 degrees and a fiftieth of the diameter off, build their tree, and run the same rounds."""
    start = truth @ pose((0.05, -0.05, 0.05), (diameter / 50, 0, 0))
    points = cloud.uniform_down_sample(len(cloud.points) // ICP_POINTS + 1).transform(np.linalg.inv(start))
    surfels(model).tofile(folder / "model")
    surfels(points).tofile(folder / "points")
    criteria, ratios = registration.ICPConvergenceCriteria(0, 0, ICP_ROUNDS), []
    for kind, estimation in (
        ("plane", registration.TransformationEstimationPointToPlane()),
        ("point", registration.TransformationEstimationPointToPoint()),
    ):
        theirs = median_ms(
            lambda way=estimation: registration.registration_icp(
                points, model, diameter / 10, np.eye(4), way, criteria
            ),
            3,
        )
        printed = run_program(
            "tests/bench/icp", folder / "model", folder / "points", kind, diameter / 10, ICP_ROUNDS
        ).stdout
        ratios.append(theirs / float(printed.split()[0]))
    return ratios


def compare(daemon, folder, split, limit):
    """For each instance: their time and ours, whether their pose and our first are right, and the ICP ratios."""
    objects, peers = bop_scores.store_objects(daemon, split.parent), {}
    instances = ((fields, item) for fields, _, items in bop_scores.frames(split.parent, split.name) for item in items)
    for fields, item in itertools.islice(instances, limit):
        entry, name = objects[item["obj_id"]], f"obj_{item['obj_id']:06}"
        peer = peers[name] = peers.get(name) or Peer(split.parent / f"models/{name}.ply")
        cloud = masked_cloud(fields, item["mask"], entry["diameter"] / 1000)
        post = poster(daemon, "/v1/poses", object=name, mask=item["mask"].read_bytes(), **fields)
        began = time.perf_counter()
        found = peer.find(cloud)
        theirs, ours = 1000 * (time.perf_counter() - began), median_ms(post, 1)
        rights = [
            any(bop_scores.is_right(entry, one, item["pose"]) for one in some)
            for some in ([found], post()["poses"][:1])
        ]
        yield theirs, ours, *rights, *time_icp(folder, peer.cloud, cloud, item["pose"], entry["diameter"] / 1000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", type=Path, nargs="+", help="each a BOP split, with the models beside it")
    parser.add_argument("--limit", type=int, default=40, help="instances of each")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Open3D has no switch for its threads
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name), "--threads", 1) as daemon:
        rows = [row for split in arguments.splits for row in compare(daemon, Path(name), split, arguments.limit)]
    theirs, ours, they_right, we_right, to_plane, to_point = np.array(rows).T
    print(
        f"{len(rows)} instances; right at the first pose: OpenCV {they_right.sum():.0f}, perceptd {we_right.sum():.0f}"
    )
    report(f"OpenCV {cv2.__version__}, matching and ICP alone", theirs, "ms")
    report("a whole request", ours, "ms")
    report("our speed over OpenCV's", theirs / ours, "x")
    report(f"ICP to planes, over Open3D {open3d.__version__}'s", to_plane, "x")
    report("ICP to points, likewise", to_point, "x")


if __name__ == "__main__":
    main()

"""Masked pose requests beside OpenCV's point pair features with ICP, and our ICP beside Open3D's and small_gicp's.

It uses the real LINEMOD frames. OpenCV takes over a minute to learn each of their objects, and had not got past a YCB
box after ten.
"""

import itertools
import os
import time

import cv2
import numpy as np
import open3d
import small_gicp
from open3d.pipelines import registration

import bop_scores
from daemon import Daemon, run_program
from parts import pose
from timing import CORES, median_ms, poster, report

NEEDS_DATA = True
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


def small_gicp_ms(model, points, kind, reach):
    """It estimates its own normals, which is not timed."""
    target, source = (small_gicp.PointCloud(np.asarray(cloud.points)) for cloud in (model, points))
    small_gicp.estimate_normals(target)
    settings = {"registration_type": "PLANE_ICP" if kind == "plane" else "ICP", "max_correspondence_distance": reach}
    settings |= {"max_iterations": ICP_ROUNDS, "rotation_epsilon": 0, "translation_epsilon": 0, "num_threads": 1}
    return median_ms(lambda: small_gicp.align(target, source, small_gicp.KdTree(target), **settings), 3)


def time_icp(folder, model, cloud, truth, diameter):
    """All start 5 degrees and a fiftieth of the diameter off, build their tree, and run the same rounds."""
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
        ours = float(printed.split()[0])
        ratios += [theirs / ours, small_gicp_ms(model, points, kind, diameter / 10) / ours]
    return ratios


def compare(daemon, folder, split):
    """For each instance: their time and ours, whether their pose and our first are right, and the ICP ratios."""
    objects, peers = bop_scores.store_objects(daemon, split.parent), {}
    instances = ((fields, item) for fields, _, items in bop_scores.frames(split.parent, split.name) for item in items)
    for fields, item in instances:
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


def summarise(rows):
    theirs, ours, they_right, we_right, *ratios = np.array(rows).T
    print(f"{len(rows)} real instances; first pose right: OpenCV {they_right.sum():.0f}, ours {we_right.sum():.0f}")
    report("a whole request", ours, "ms")
    report("  our speed over OpenCV's matching and ICP alone", theirs / ours, "x")
    for (kind, peer), values in zip(
        itertools.product(("planes", "points"), ("Open3D", "small_gicp")), ratios, strict=True
    ):
        report(f"ICP to {kind}: our speed over {peer}'s", values, "x")


def run(folder, data):
    os.sched_setaffinity(0, CORES[:1])  # Open3D has no switch for its threads
    with Daemon(folder, "--threads", 1) as daemon:
        summarise(list(compare(daemon, folder, data / "pose/lmo/test_rgbd")))

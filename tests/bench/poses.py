"""Pose requests beside the yardstick and OpenCV's point pair features, and our ICP beside Open3D's and small_gicp's."""

import functools
import json
import os
from pathlib import Path

import cv2
import numpy as np
import open3d
import small_gicp
from open3d.pipelines import registration

import bop_scores
from daemon import Daemon, run_program, run_recipe
from graphs import yardstick_ms
from parts import pose
from timing import CORES, median_ms, poster, print_table, spread

REAL = [("pose/lmo", "test_rgbd"), *((f"pose-rgbd/{name}", "test") for name in ("ycbv", "icbin", "morobot"))]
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


@functools.cache
def model_cloud(path):
    mesh = open3d.io.read_triangle_mesh(str(path)).scale(0.001, [0, 0, 0]).compute_vertex_normals()
    open3d.utility.random.seed(1)
    return mesh.sample_points_uniformly(10000).normalize_normals()


class Peer:
    """One object as OpenCV holds it, with the settings of its own sample. Training is not timed."""

    def __init__(self, path):
        self.points = surfels(model_cloud(path)).astype(np.float32)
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
        ratios.append([theirs / ours, small_gicp_ms(model, points, kind, diameter / 10) / ours])
    return ratios


def linemod_instances(data):
    """Each real instance's frame, truth, diameter, mesh file and masked cloud."""
    dataset = data / "pose/lmo"
    entries = json.loads((dataset / "models/models_info.json").read_text())
    for fields, _, instances in bop_scores.frames(dataset, "test_rgbd"):
        for item in instances:
            diameter = entries[str(item["obj_id"])]["diameter"] / 1000
            mesh = dataset / f"models/obj_{item['obj_id']:06}.ply"
            yield fields, item, diameter, mesh, masked_cloud(fields, item["mask"], diameter)


def icp(folder, data):
    """ICP on the real LINEMOD instances, on one core. The range is over the instances."""
    os.sched_setaffinity(0, CORES[:1])  # Open3D has no switch for its threads
    ratios = [
        time_icp(folder, model_cloud(mesh), cloud, item["pose"], diameter)
        for _, item, diameter, mesh, cloud in linemod_instances(data)
    ]
    print_table(
        {"ICP": f"point-to-{kind}", "our speed divided by Open3D's": spread(first), "by small_gicp's": spread(second)}
        for kind, (first, second) in zip(("plane", "point"), np.transpose(ratios, (1, 2, 0)), strict=True)
    )


def opencv_poses(folder, data):
    """Masked requests beside OpenCV's matching and ICP alone. OpenCV takes over a minute to learn each object."""
    os.sched_setaffinity(0, CORES[:1])
    peer_for, rows = functools.cache(Peer), []
    with Daemon(folder, "--threads", 1) as daemon:
        objects = bop_scores.store_objects(daemon, data / "pose/lmo")
        for fields, item, _, mesh, cloud in linemod_instances(data):
            post = poster(daemon, "/v1/poses", object=mesh.stem, mask=item["mask"].read_bytes(), **fields)
            find = functools.partial(peer_for(mesh).find, cloud)
            is_right = functools.partial(bop_scores.is_right, objects[item["obj_id"]], truth=item["pose"])
            rights = is_right(find()), any(map(is_right, post()["poses"][:1]))
            rows.append([*(median_ms(action, 1, warm_up=0) for action in (find, post)), *rights])
    theirs, ours, they_right, we_right = np.array(rows).T
    print_table(
        {"method": name, "time": spread(times, "ms"), "first pose right": f"{rights.sum():.0f} of {len(rows)}"}
        for name, times, rights in (("OpenCV", theirs, they_right), ("ours", ours, we_right))
    )


def requests_row(daemon, name, dataset, split):
    """One request for each object in each frame."""
    bop_scores.store_objects(daemon, dataset)
    times, yardsticks = [], [yardstick_ms()]
    for fields, image, instances in bop_scores.frames(dataset, split):
        for number in sorted({item["obj_id"] for item in instances}):
            post = poster(daemon, "/v1/poses", object=f"obj_{number:06}", image=image.read_bytes(), **fields)
            times.append(median_ms(post, 1, warm_up=0))
    shares = np.divide(times, np.median([*yardsticks, yardstick_ms(), yardstick_ms()]))
    return {
        "frames": name,
        "requests": len(times),
        "time": spread(times, "ms"),
        "share of the yardstick": spread(shares),
    }


def pose_requests(folder, data):
    """Pose requests with no mask over HTTP, on real frames and rendered totes. The range is over the requests."""
    datasets = {Path(name).name: (data / name, split) for name, split in REAL}
    for camera in ("industrial", "stereo"):
        run_recipe("pose.totes", folder / camera, "--camera", camera, "--frames", 4, "--empty", 0)
        datasets[f"totes, by the {camera} camera"] = (folder / camera, "test")
    with Daemon(folder, "--threads", 1) as daemon:
        print_table(requests_row(daemon, name, *dataset) for name, dataset in datasets.items())

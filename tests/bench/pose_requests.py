"""Pose requests with no mask, on real frames and on full totes, beside the yardstick."""

import numpy as np

import bop_scores
import graphs
from daemon import Daemon, run_recipe
from timing import median_ms, poster, report

NEEDS_DATA = True
REAL = [("pose/lmo", "test_rgbd"), *((f"pose-rgbd/{name}", "test") for name in ("ycbv", "icbin", "morobot"))]


def ratios(daemon, yardstick, dataset, split):
    """One for each object in each frame."""
    bop_scores.store_objects(daemon, dataset)
    for fields, image, instances in bop_scores.frames(dataset, split):
        for number in sorted({item["obj_id"] for item in instances}):
            post = poster(daemon, "/v1/poses", object=f"obj_{number:06}", image=image.read_bytes(), **fields)
            yield post()["timing_ms"]["total"] / median_ms(yardstick, 1)


def run(folder, data):
    yardstick = graphs.on_onnx_runtime(graphs.vgg16(folder))
    datasets = {name: (data / name, split) for name, split in REAL}
    for camera in ("industrial", "stereo"):
        run_recipe("pose.totes", folder / camera, "--camera", camera, "--frames", 4, "--empty", 0)
        datasets[f"{camera} totes"] = (folder / camera, "test")
    with Daemon(folder, "--threads", 1) as daemon:
        for name, (dataset, split) in datasets.items():
            report(f"{name}, over VGG16 to conv4_3", np.array([*ratios(daemon, yardstick, dataset, split)]), "x")

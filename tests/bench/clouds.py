"""Time for a cloud of 5 million points, over that for one of 500,000."""

import functools

from scipy.spatial.transform import Rotation

from cloud_files import pcd, ply, points_of, shuffled
from daemon import Daemon
from percept_training.tabletop import Camera
from scenes import bar, rendered
from timing import in_turns, median_ms, peak_mib, poster, report

FORMS = {
    "organised PCD": pcd,
    "shuffled PLY": lambda points, image: ply(*shuffled(points, image)),
    "shuffled PLY that follows no pixels": lambda points, image: ply(*shuffled(points @ ROLL.T, image)),
}
ROLL = Rotation.from_euler("z", 0.3).as_matrix()


def cloud(width, height):
    camera = Camera(width, height, 0.82 * width, tilt=0.3)
    image, depth = rendered(bar(), camera=camera, depth_noise=0.0002)
    return points_of(depth, camera.intrinsics), image


def run(folder, data):
    clouds = [cloud(817, 612), cloud(2584, 1936)]
    for name, write in FORMS.items():
        with Daemon(folder, "--threads", 1) as daemon:
            posts = [poster(daemon, "/v1/grasps", depth=write(*each)) for each in clouds]
            small, large = in_turns([functools.partial(median_ms, post, 1) for post in posts], 3)
            report(f"{name}, with a peak of {peak_mib(daemon.process.pid):.0f} MiB", large / small, "x")

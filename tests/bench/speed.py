"""Times the executor and a whole grasp request beside ONNX Runtime, on one thread each, taking turns.

Run it on a quiet machine with `make -C build bench`.
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime

from daemon import KINECT, SAMPLES, Daemon, run_program
from timing import VGG_SHAPE, median_ms, poster, report, runtime, write_vgg

RUNS = 7


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, default=SAMPLES / "table.jpg", help="640x480")
    parser.add_argument("--depth", type=Path, default=SAMPLES / "table-depth.png", help="in millimetres")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name), "--threads", 1) as daemon:
        vgg = Path(name) / "vgg16.onnx"
        write_vgg(vgg)
        run_vgg = runtime(vgg, VGG_SHAPE)
        files = {"image": arguments.image.read_bytes(), "depth": arguments.depth.read_bytes()}
        post = poster(daemon, "/v1/grasps", **files, intrinsics=KINECT, depth_scale=0.001)
        assert post()["grasps"]
        rounds = []
        for _ in range(arguments.rounds):
            theirs = median_ms(run_vgg, RUNS)
            printed = run_program(
                "percept", "bench", vgg, "--shape", "1,3,224,224", "--threads", 1, "--runs", RUNS
            ).stdout
            rounds.append((theirs, float(re.match(r"median (\S+)", printed)[1]), median_ms(post, 4 * RUNS)))
    theirs, ours, request = np.array(rounds).T
    print(f"ONNX Runtime {onnxruntime.__version__}, {printed.split()[-2]} kernels; medians of {len(rounds)} rounds")
    report("VGG16 to conv4_3, ONNX Runtime", theirs, "ms")
    report("VGG16 to conv4_3, perceptd", ours, "ms")
    report("a grasp request over HTTP", request, "ms")
    report("our speed on VGG16, over ONNX Runtime's", theirs / ours, "x")
    report("a request's time, over ONNX Runtime's VGG16", request / theirs, "x")


if __name__ == "__main__":
    main()

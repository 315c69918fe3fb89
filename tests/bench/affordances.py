"""Times an affordance request with each model beside ONNX Runtime's VGG16.

Run it on a quiet machine with `make -C build bench-affordances BENCH_FLAGS="STEM..."`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from daemon import Daemon
from timing import VGG_SHAPE, median_ms, poster, report, runtime, write_vgg

MODELS = ("affordance-resnet", "sparse-crf")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stems", type=Path, nargs="+", help="of 640x480 UMD frames: STEM_depth.png and STEM_rgb.jpg")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name), "--threads", 1) as daemon:
        write_vgg(Path(name) / "vgg16.onnx")
        run_vgg = runtime(Path(name) / "vgg16.onnx", VGG_SHAPE)
        for stem in arguments.stems:
            fields = {"depth": Path(f"{stem}_depth.png").read_bytes(), "image": Path(f"{stem}_rgb.jpg").read_bytes()}
            fields |= {"intrinsics": "570.3,570.3,320,240", "depth_scale": 0.001}
            posts = [poster(daemon, "/v1/affordances", model=model, **fields) for model in MODELS]
            theirs, *ours = np.array(
                [[median_ms(run_vgg, 3), *(median_ms(post, 9) for post in posts)] for _ in range(arguments.rounds)]
            ).T
            for model, times in zip(MODELS, ours, strict=True):
                report(f"{stem.name}, {model}", times, "ms")
                report("  over ONNX Runtime's VGG16", times / theirs, "x")


if __name__ == "__main__":
    main()

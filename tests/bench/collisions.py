"""Times a collision request beside ONNX Runtime's VGG16, and the published path with it.

Run it on a quiet machine with `make -C build bench-collisions BENCH_FLAGS=RENDERED_DIR`.
"""

import argparse
import itertools
import json
import tempfile
from pathlib import Path

import numpy as np

import cell_scores
from daemon import ROOT, Daemon
from percept_training.export import picture_input, write_model_folder
from percept_training.segment.networks import Vgg16Fcn8s
from timing import VGG_SHAPE, median_ms, poster, report, runtime, write_vgg


def write_published(folder):
    """VGG16 FCN-8s at full size, with the published CRF widths. Its weights are random: its verdicts mean nothing."""
    manifest = json.loads((ROOT / "models/cell/model.json").read_text())
    manifest["input"], manifest["crf"]["widths"] = picture_input(1152 * 822, 32), [5, 10, 20]
    write_model_folder(Vgg16Fcn8s(len(manifest["classes"]), pretrained=False), folder, ["scores"], 32, manifest)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="from the cell generator, 1152x822")
    parser.add_argument("--rounds", type=int, default=15, help="each takes another scene")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_vgg(folder / "vgg16.onnx")
        write_published(folder / "models/published")
        run_vgg = runtime(folder / "vgg16.onnx", VGG_SHAPE)
        models = f"{ROOT / 'models'},{folder / 'models'}"
        with Daemon(folder, "--threads", 1, "--models", models, "--memory-budget-mib", 4096) as daemon:
            rounds = []
            for _, fields in itertools.islice(cell_scores.posted_rows(daemon, arguments.scenes), arguments.rounds):
                post = poster(daemon, "/v1/collisions", model="cell", **fields)
                rounds.append((median_ms(run_vgg, 1), median_ms(post, 3)))
            post = poster(daemon, "/v1/collisions", model="published", **fields)
            published = [post()["timing_ms"] for _ in range(3)]
    theirs, ours = np.array(rounds).T
    report("VGG16 to conv4_3, ONNX Runtime", theirs, "ms")
    report("a collision request", ours, "ms")
    report("  over ONNX Runtime's time", ours / theirs, "x")
    for stage in ("total", "network", "crf"):
        report(f"the published path: {stage}", [timing[stage] for timing in published], "ms")


if __name__ == "__main__":
    main()

"""Times a segment request beside ONNX Runtime's ResNet-18 FCN, and the CRF beside pydensecrf.

Run it on a quiet machine with `make -C build bench-segments BENCH_FLAGS="PICTURE EXAMPLES_DIR"`.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from daemon import ROOT, Daemon
from percept_training.layers import resnet_stages
from segmenters import annotation_probabilities, reference_crf, write_constant
from timing import median_ms, poster, report, runtime

SETTINGS = {"its example's widths": ([80, 13, 3], [10, 3]), "the published widths": ([5, 10, 20], [10, 3])}


class LeanFcn(torch.nn.Module):
    """The quickest ResNet-18 FCN, which interpolates where the published one has a transposed convolution."""

    def __init__(self):
        super().__init__()
        self.encoder, self.scores = resnet_stages((4,), pretrained=False), torch.nn.Conv2d(512, 8, 1)

    def forward(self, image):
        return torch.nn.functional.interpolate(self.scores(self.encoder(image)[0]), scale_factor=32.0, mode="bilinear")


def time_requests(daemon, folder, picture, rounds):
    torch.onnx.export(LeanFcn().eval(), (torch.zeros(1, 3, 480, 640),), folder / "fcn.onnx", verbose=False)
    options = ({}, {"crf": "true"})
    posts = [poster(daemon, "/v1/segments", image=picture.read_bytes(), include="labels", **more) for more in options]
    actions = [runtime(folder / "fcn.onnx", (1, 3, 480, 640)), *posts]
    theirs, default, refined = np.array([[median_ms(action, 5) for action in actions] for _ in range(rounds)]).T
    report("ResNet-18 FCN, ONNX Runtime", theirs, "ms")
    for label, times in (("a request", default), ("a request with crf=true", refined)):
        report(label, times, "ms")
        report("  over ONNX Runtime's time", times / theirs, "x")


def time_crf(daemon, name, path, probabilities, rounds):
    image = np.asarray(Image.open(path).convert("RGB"))
    for label, (widths, weights) in SETTINGS.items():
        options = {"model": name, "crf": "true", "crf_widths": widths, "crf_weights": weights}
        post, ratios = poster(daemon, "/v1/segments", image=path.read_bytes(), **options), []
        for _ in range(rounds):
            theirs = median_ms(lambda setting=(widths, weights): reference_crf(image, probabilities, *setting), 1)
            ratios.append(theirs / statistics.median(post()["timing_ms"]["crf"] for _ in range(3)))
        report(f"{name}, {label}: speed over pydensecrf's", ratios, "x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="640x480, showing the default model's objects")
    parser.add_argument("examples", type=Path, help="pydensecrf's imN.png and annoN.png")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, examples = Path(name), {}
        for path in sorted(arguments.examples.glob("im*.png")):
            marks = Image.open(path.with_name(path.name.replace("im", "anno"))).convert("RGB")
            examples[path] = annotation_probabilities(np.asarray(marks))
            write_constant(folder / "models" / path.stem, examples[path])
        with Daemon(folder, "--threads", 1, "--models", f"{ROOT / 'models'},{folder / 'models'}") as daemon:
            time_requests(daemon, folder, arguments.picture, arguments.rounds)
            for path, probabilities in examples.items():
                time_crf(daemon, path.stem, path, probabilities, arguments.rounds)


if __name__ == "__main__":
    main()

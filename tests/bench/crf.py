"""The dense CRF beside pydensecrf, on one thread."""

import statistics
import time

import numpy as np
from PIL import Image

from daemon import ROOT, SAMPLES, Daemon, encoded, labels_of, ok
from segmenters import annotation_probabilities, reference_crf, write_constant
from timing import in_turns, poster, print_table, spread

SETTINGS = {"its example's": ([80, 13, 3], [10, 3]), "the published": ([5, 10, 20], [10, 3])}


def door(folder):
    """The rendered sample at 1152x822, with the cell model's classes as a rough annotation."""
    path = SAMPLES / "door.jpg"
    with Daemon(folder) as daemon:
        labels = labels_of(
            ok(daemon.post_frame("/v1/collisions", image=path.read_bytes(), model="cell", include="labels"))
        )
    return Image.open(path), np.dstack([labels + 1] * 3)


def compare(daemon, name, image, probabilities, widths, weights):
    def theirs_ms():
        began = time.perf_counter()
        reference_crf(image, probabilities, widths, weights)
        return 1000 * (time.perf_counter() - began)

    options = {"model": name, "crf": "true", "crf_widths": widths, "crf_weights": weights}
    post = poster(daemon, "/v1/segments", image=encoded(image, compress_level=0), **options)
    return in_turns([theirs_ms, lambda: statistics.median(post()["timing_ms"]["crf"] for _ in range(3))])


def crf(folder, data):
    """The dense CRF beside pydensecrf, on one thread."""
    examples = {"door": door(folder)}
    for path in sorted((data / "segmentation/densecrf").glob("im*.png")) if data else ():
        marks = Image.open(path.with_name(path.name.replace("im", "anno"))).convert("RGB")
        examples[path.stem] = Image.open(path), np.asarray(marks)
    for name, (_, marks) in examples.items():
        write_constant(folder / "models" / name, annotation_probabilities(marks))
    with Daemon(folder, "--threads", 1, "--models", f"{ROOT / 'models'},{folder / 'models'}") as daemon:

        def row(name, label):
            picture, marks = examples[name]
            image = np.asarray(picture.convert("RGB"))
            theirs, ours = compare(daemon, name, image, annotation_probabilities(marks), *SETTINGS[label])
            return {
                "picture": f"{name}, {picture.width}x{picture.height}",
                "widths": label,
                "our time": spread(ours, "ms"),
                "our speed divided by pydensecrf's": spread(theirs / ours),
            }

        print_table(row(name, label) for name in examples for label in SETTINGS)

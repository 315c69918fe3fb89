"""Scores the model `cell` on a folder that the cell generator wrote.

Run it as: PYTHONPATH=models/training .venv/bin/python tests/system/cell_scores.py FOLDER
"""

import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from daemon import Daemon, labels_of, ok
from segmenters import confusion, mean_iou


def posted_rows(daemon, folder):
    """Each row of verdicts.csv, with the fields that post it."""
    for camera in (folder / "cameras").iterdir():
        assert daemon.put(f"/v1/cameras/{camera.stem}", data=camera.read_bytes()).ok
    for row in csv.DictReader((folder / "verdicts.csv").read_text().splitlines()):
        yield (
            row,
            {
                "image": (folder / f"JPEGImages/{row['name']}.jpg").read_bytes(),
                "range": row["range"],
                "camera": row["camera"],
            },
        )


def score(daemon, folder):
    """The count of each kind of scene, verdict and reason; and the mean IoU."""
    counts, table = Counter(), 0
    for row, fields in posted_rows(daemon, folder):
        answer = ok(daemon.post_frame("/v1/collisions", model="cell", include="labels", **fields))
        kind = "roomy" if float(row["clearance"]) >= 0.02 else "tight" if row["verdict"] == "clear" else "colliding"
        counts[kind, answer["verdict"], answer["reason"]] += 1
        table += confusion(
            np.asarray(Image.open(folder / f"SegmentationClass/{row['name']}.png")),
            labels_of(answer),
            len(answer["classes"]),
        )
    return counts, mean_iou(table)


def share(counts, kind, verdict):
    return sum(n for key, n in counts.items() if key[:2] == (kind, verdict)) / sum(
        n for key, n in counts.items() if key[0] == kind
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state, Daemon(Path(state)) as running:
        found, iou = score(running, Path(sys.argv[1]))
    for key, count in sorted(found.items()):
        print(*key, count, f"({share(found, *key[:2]):.1%} with that verdict)")
    print(f"mean IoU {iou:.4f}")

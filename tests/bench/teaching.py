"""Naming the objects of HOTS's val scenes, after five views of each from its train scenes.

An object is a connected region of one class. It is found if a segment overlaps it with an IoU of a half.
"""

from collections import Counter

import cv2
import numpy as np
from PIL import Image

from daemon import Daemon, encoded, ok
from instance_models import instances_of
from timing import print_table

VIEWS, MIN_AREA, MIN_IOU = 5, 25, 0.5


class Hots:
    def __init__(self, folder):
        self.folder, self.names = folder, (folder / "class_names.txt").read_text().split()
        self.intrinsics = np.loadtxt(folder / "cam_K.txt")[[0, 1, 0, 1], [0, 1, 2, 2]]

    def scenes(self, split):
        return (self.folder / f"ImageSets/Segmentation/{split}.txt").read_text().split()

    def labels(self, scene):
        return np.asarray(Image.open(self.folder / f"SegmentationClass/{scene}.png"))

    def frame(self, scene):
        image, depth = self.folder / f"JPEGImages/{scene}.jpg", self.folder / f"Depth/{scene}.png"
        if not depth.exists():
            return {"image": image.read_bytes()}
        return {
            "image": image.read_bytes(),
            "depth": depth.read_bytes(),
            "intrinsics": self.intrinsics,
            "depth_scale": 0.001,
        }


def regions(mask):
    count, numbers = cv2.connectedComponents(mask.astype(np.uint8))
    return [region for region in (numbers == k for k in range(1, count)) if region.sum() >= MIN_AREA]


def teach(daemon, hots, scenes, labels):
    """Views are spread evenly over the scenes that show the object, with its largest region as the mask."""
    shown = {scene: np.flatnonzero(np.bincount(hots.labels(scene).ravel()) >= 2 * MIN_AREA) for scene in scenes}
    for label in labels:
        showing = [scene for scene in scenes if label in shown[scene]]
        for index in np.unique(np.linspace(0, len(showing) - 1, VIEWS).round().astype(int)):
            mask = encoded(max(regions(hots.labels(showing[index]) == label), key=np.sum))
            path = f"/v1/objects/{hots.names[label]}/views"
            ok(daemon.post_frame(path, **hots.frame(showing[index]), mask=mask), 201)


def count(daemon, hots, scenes, taught):
    counts = Counter()
    for scene in scenes:
        answer, labels = ok(daemon.segments(**hots.frame(scene), include="instances")), hots.labels(scene)
        numbers, names = instances_of(answer), [None] + [segment["object"] for segment in answer["segments"]]
        areas = np.bincount(numbers.ravel(), minlength=len(names))
        for number in (k for k, name in enumerate(names) if name):
            under = np.bincount(labels[numbers == number], minlength=len(hots.names))
            is_labelled = under[1:].sum() > 0.1 * areas[number]
            counts["names"] += 1
            counts["unlabelled"] += not is_labelled
            counts["wrong"] += is_labelled and hots.names[1 + under[1:].argmax()] != names[number]
        for label in np.unique(labels[labels > 0]):
            for region in regions(labels == label):
                shared = np.bincount(numbers[region], minlength=len(names))
                found = [
                    k for k in range(1, len(names)) if shared[k] >= MIN_IOU * (areas[k] + region.sum() - shared[k])
                ]
                on_it = {*found, *np.flatnonzero(shared > areas / 2)}
                kind = "taught" if label in taught else "untaught"
                counts[kind] += 1
                counts[f"{kind} found"] += bool(found)
                counts[f"{kind} right"] += any(names[k] == hots.names[label] for k in found)
                counts[f"{kind} named"] += any(names[k] for k in on_it)
    return counts


def measure(daemon, hots, teaching, testing):
    """The counts with every object taught, and those summed over each half being taught alone."""
    labels = np.random.default_rng(0).permutation(np.arange(1, len(hots.names)))
    first, second = np.array_split(labels, 2)
    teach(daemon, hots, teaching, first)
    halves = count(daemon, hots, testing, first)
    teach(daemon, hots, teaching, second)
    whole = count(daemon, hots, testing, labels)
    for label in first:
        assert daemon.request("DELETE", f"/v1/objects/{hots.names[label]}").ok
    return whole, halves + count(daemon, hots, testing, second)


def show(whole, halves):
    rows = [
        ("objects found", whole["taught found"], whole["taught"]),
        ("objects found and named rightly", whole["taught right"], whole["taught"]),
        ("names that are another object's", whole["wrong"], whole["names"]),
        ("names on what the dataset leaves unlabelled", whole["unlabelled"], whole["names"]),
        ("half taught: untaught objects that get a name", halves["untaught named"], halves["untaught"]),
        ("half taught: taught objects found and named rightly", halves["taught right"], halves["taught"]),
    ]
    print_table(
        {"measurement": label, "result": f"{part / max(total, 1):.1%} ({part} of {total})"}
        for label, part, total in rows
    )


def teaching(folder, data):
    """Naming the objects of HOTS after five views of each."""
    hots = Hots(data / "segmentation/hots")
    with Daemon(folder) as daemon:
        show(*measure(daemon, hots, hots.scenes("train"), hots.scenes("val")))

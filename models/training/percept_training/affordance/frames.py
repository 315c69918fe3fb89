"""Frames in UMD's layout, as the network takes them: colour and the height above the table."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from percept_training.arrays import Array
from percept_training.errors import DatasetError
from percept_training.height_map import HeightMap
from percept_training.segment import pictures

CLASSES = ["background", "grasp", "cut", "scoop", "contain", "pound", "support", "wrap-grasp"]
PIXEL_METRES = 0.0016  # the finest that the daemon gives it, so that training crops are seldom enlarged


@dataclass(frozen=True)
class Frame:
    image: Array | None  # uint8 RGB
    height_map: HeightMap
    labels: Array


def read_frame(stem: str, focal: float) -> Frame:
    depth, labels = (
        np.asarray(pictures.open_picture(Path(f"{stem}_{part}.png"), f"{stem}_{part}.png"))
        for part in ("depth", "label")
    )
    usable = (depth > 0) & (labels == 0) if depth.shape == labels.shape and depth.dtype == np.uint16 else None
    if usable is None or not usable.any() or labels.max() >= len(CLASSES):
        raise DatasetError(
            f"{stem}: expected 16-bit depth in millimetres with some table, and labels 0 to 7 of its size"
        )
    on_tools = (depth > 0) & (labels > 0)
    scale = float(np.median(depth[on_tools if on_tools.any() else usable])) / 1000 / focal / PIXEL_METRES
    size = (round(scale * depth.shape[1]), round(scale * depth.shape[0]))
    colour, image = Path(f"{stem}_rgb.jpg"), None
    if colour.exists():
        image = pictures.read_photograph(colour, colour)
        pictures.check_size(depth.shape, image, f"{stem}_depth.png")
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return Frame(
        image, HeightMap.of(depth, focal, usable, size), cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    )


def read_folder(folder: Path, focal: float) -> list[Frame]:
    """The frames of train.txt or, without it, all that test.txt leaves."""
    listed = {
        name: pictures.read_text(folder / name).splitlines()
        for name in ("train.txt", "test.txt")
        if (folder / name).exists()
    }
    stems = {name: [str(folder / line.strip()) for line in lines if line.strip()] for name, lines in listed.items()}
    found = [str(path).removesuffix("_label.png") for path in sorted(folder.rglob("[!.]*_label.png"))]
    chosen = stems.get("train.txt") or [stem for stem in found if stem not in stems.get("test.txt", [])]
    if not chosen:
        raise DatasetError(f"{folder} has no NAME_depth.png with a NAME_label.png")
    return [read_frame(stem, focal) for stem in chosen]

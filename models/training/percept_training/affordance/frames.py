"""Frames in UMD's layout, as the network takes them: colour and the height above the table, at 2 mm a pixel."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError
from percept_training.segment import pictures

CLASSES = ["background", "grasp", "cut", "scoop", "contain", "pound", "support", "wrap-grasp"]
PIXEL_METRES = 0.002  # as in the daemon
MAX_HEIGHT = 0.4


@dataclass(frozen=True)
class Frame:
    image: Array | None  # uint8 RGB
    heights: Array  # float32 metres; 0 where `measured` is
    measured: Array  # uint8, 0 or 255
    labels: Array


def _table_heights(points: Array, usable: Array) -> Array:
    """Above the plane that the most unlabelled points lie on."""
    rng: Random = np.random.default_rng(0)
    sample = rng.choice(points[usable], 600)
    planes = (np.linalg.pinv(rng.choice(sample, (60, 3))) @ np.ones(3)).T
    plane = planes[:, (np.abs(sample @ planes - 1) < 0.003 * np.linalg.norm(planes, axis=0)).sum(axis=0).argmax()]
    for _ in range(2):
        near = sample[np.abs(sample @ plane - 1) <= 0.004 * np.linalg.norm(plane)]
        plane = np.linalg.lstsq(near, np.ones(len(near)))[0]
    return np.asarray((1 - points @ plane) / np.linalg.norm(plane))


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
    v, u = np.indices(depth.shape) - (np.array(depth.shape)[:, None, None] - 1) / 2
    points = np.dstack([u / focal, v / focal, np.ones(depth.shape)]) * (depth / 1000)[..., None]
    heights = np.where(depth > 0, np.clip(_table_heights(points, usable), -MAX_HEIGHT, MAX_HEIGHT), 0)
    # A pixel of a far frame is already coarser than the network's, and the daemon would not have room to enlarge it.
    scale = min(float(np.median(depth[depth > 0])) / 1000 / focal / PIXEL_METRES, 0.75)

    def scaled(picture: Array, method: int = cv2.INTER_AREA) -> Array:
        return cv2.resize(picture, (round(scale * depth.shape[1]), round(scale * depth.shape[0])), interpolation=method)

    colour, measured = Path(f"{stem}_rgb.jpg"), scaled((depth > 0).astype(np.float32))
    image = pictures.read_photograph(colour, colour) if colour.exists() else None
    if image is not None:
        pictures.check_size(depth.shape, image, f"{stem}_depth.png")
    heights = np.where(measured > 0.5, scaled(heights.astype(np.float32)) / np.maximum(measured, 0.5), 0)
    return Frame(
        None if image is None else scaled(image),
        heights,
        (measured > 0.5) * np.uint8(255),
        scaled(labels, cv2.INTER_NEAREST_EXACT),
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

"""Reads a folder in the layout of the Cornell Grasping Dataset."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from percept_training.arrays import Array
from percept_training.errors import DatasetError
from percept_training.height_map import HeightMap

LABEL_SUFFIX = "cpos.txt"
KINECT_FOCAL = 525.0


@dataclass(frozen=True)
class Frame:
    name: str
    group: str  # The object shown, so that none is on both sides of a split.
    image: Array  # uint8 RGB
    rectangles: Array
    qualities: Array  # of each rectangle, from 0 to 1
    height_map: HeightMap | None  # at half the image's size


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig", errors="replace").splitlines()


def read_rectangles(path: Path) -> Array:
    """Four `x y` lines a rectangle. Those with NaN corners, which the dataset has, are left out."""
    corners = []
    for number, line in enumerate(_lines(path), start=1):
        if line.strip():
            try:
                x, y = map(float, line.split())
            except ValueError:
                raise DatasetError(f"{path}, line {number}: expected two numbers, `x y`") from None
            corners.append((x, y))
    if len(corners) % 4:
        raise DatasetError(f"{path} has {len(corners)} corners; each rectangle needs four")
    rectangles = np.array(corners, np.float32).reshape(-1, 4, 2)
    usable: Array = rectangles[np.isfinite(rectangles).all(axis=(1, 2))]
    return usable


def _read_image(stem: Path) -> Array:
    for suffix in ("r.png", "r.jpg", "r.jpeg"):
        path = stem.with_name(stem.name + suffix)
        if path.exists():
            image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
            if image is None:
                raise DatasetError(f"{path} is not a readable picture")
            return image
    raise DatasetError(f"found no {stem}r.png or r.jpg beside the labels")


def _read_height_map(stem: Path, image: Array, focal: float) -> HeightMap | None:
    path = stem.with_name(stem.name + "d.png")
    if not path.exists():
        return None
    depth = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if depth is None or depth.dtype != np.uint16 or depth.shape != image.shape[:2] or not depth.any():
        raise DatasetError(f"{path}: expected 16-bit depth in millimetres, of the picture's size")
    table = (depth > 0) & (depth < 1.5 * np.median(depth[depth > 0]))
    return HeightMap.of(depth, focal, table, (depth.shape[1] // 2, depth.shape[0] // 2))


def _read_qualities(stem: Path, count: int) -> Array:
    path = stem.with_name(stem.name + "merit.txt")
    try:
        qualities = np.array(" ".join(_lines(path)).split() if path.exists() else np.ones(count), np.float32)
        return qualities.reshape(count).clip(0, 1)
    except ValueError:
        raise DatasetError(f"{path}: expected {count} numbers, one for each rectangle") from None


def _training_stems(root: Path) -> list[Path]:
    """The frames that train.txt files list or, with none, all that no test.txt lists."""

    def listed(list_name: str) -> list[Path]:
        return [p.parent / line.strip() for p in sorted(root.rglob(list_name)) for line in _lines(p) if line.strip()]

    labelled = [p.with_name(p.name.removesuffix(LABEL_SUFFIX)) for p in sorted(root.rglob("*" + LABEL_SUFFIX))]
    held_out = {stem.name for stem in listed("test.txt")}
    return listed("train.txt") or [stem for stem in labelled if stem.name not in held_out]


def _groups(root: Path) -> dict[str, str]:
    """Objects by frame, from objects.tsv (`frame object`) or Cornell's z.txt (`number object ...`)."""
    groups = {}
    for path in [*root.rglob("objects.tsv"), *root.rglob("z.txt")]:
        for fields in map(str.split, _lines(path)):
            if len(fields) >= 2:
                groups[f"pcd{int(fields[0]):04}" if fields[0].isdecimal() else fields[0]] = fields[1]
    return groups


def read_training_frames(root: Path, focal: float = KINECT_FOCAL) -> list[Frame]:
    groups = _groups(root)
    frames = []
    for stem in tqdm(_training_stems(root), desc="reading", unit="frame", leave=False):
        rectangles = read_rectangles(stem.with_name(stem.name + LABEL_SUFFIX))
        # Without qualities, an empty file means that nobody labelled the frame, not that it has nothing to grasp.
        if len(rectangles) or stem.with_name(stem.name + "merit.txt").exists():
            image, qualities = _read_image(stem), _read_qualities(stem, len(rectangles))
            group = groups.get(stem.name, stem.name)
            frames.append(Frame(stem.name, group, image, rectangles, qualities, _read_height_map(stem, image, focal)))
    if not frames:
        raise DatasetError(f"{root} has no labelled frames: expected pcdNNNNr.png with pcdNNNN{LABEL_SUFFIX}")
    return frames


def split_by_object(frames: list[Frame], validation_share: float) -> tuple[list[Frame], list[Frame]]:
    """Returns (training, validation). A hash orders the objects, so every run splits alike."""
    groups = sorted({frame.group for frame in frames}, key=lambda group: zlib.crc32(group.encode()))
    held_out = set(groups[: int(len(groups) * validation_share)])
    return [f for f in frames if f.group not in held_out], [f for f in frames if f.group in held_out]

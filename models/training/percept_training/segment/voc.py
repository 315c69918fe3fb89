"""PASCAL VOC folders: JPEGImages, SegmentationClass, and optional lists of pictures and classes."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from percept_training.arrays import Array
from percept_training.errors import DatasetError
from percept_training.segment import pictures
from percept_training.segment.pictures import VOID, Dataset, Labelled

ORIGINAL_CLASSES = (
    "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse motorbike person "
    "pottedplant sheep sofa train tvmonitor"
)


def _palette() -> Array:
    """VOC's colours: a label's bits are dealt to red, green and blue, from their top bit down."""
    values = np.arange(256)[:, None]
    bits = [(values >> (3 * bit + np.arange(3)) & 1) << (7 - bit) for bit in range(3)]
    return np.asarray(np.sum(bits, axis=0), np.uint8)


def _lines(path: Path) -> list[str]:
    lines = (line.strip() for line in pictures.read_text(path).splitlines())
    return [line for line in lines if line]


def _read_classes(folder: Path) -> tuple[list[str], Array]:
    """The names, and the colour of each label value."""
    colours = _palette()
    if (folder / "class_names.txt").exists():
        return _lines(folder / "class_names.txt"), colours
    if not (folder / "labelmap.txt").exists():
        if (folder / "SegmentationObject").is_dir() and (folder / "ImageSets/Layout").is_dir():
            return ORIGINAL_CLASSES.split(), colours
        raise DatasetError(f"{folder} needs class_names.txt: one name a line, in label order, background first")
    try:
        rows = [line.split(":") for line in _lines(folder / "labelmap.txt") if line[0] != "#"]
        rows.sort(key=lambda row: row[0] != "background")
        colours[: len(rows)] = [[int(value) for value in row[1].split(",")] for row in rows]
    except (IndexError, ValueError, OverflowError):
        raise DatasetError(f"{folder / 'labelmap.txt'}: expected lines such as bolt:250,50,83::") from None
    return [row[0] for row in rows], colours


def _read_labels(path: Path, class_count: int, colours: Array) -> Array:
    picture = pictures.open_picture(path, path)
    if picture.mode in ("P", "L", "1", "I;16"):
        labels = np.asarray(picture).astype(np.int32)
    else:
        pixels = np.asarray(picture.convert("RGB"))
        labels = np.full(pixels.shape[:2], -1, np.int32)
        for value in (VOID, *range(class_count)):
            labels[(pixels == colours[value]).all(axis=2)] = value
        if (labels < 0).any():
            raise DatasetError(f"{path} has the colour {pixels[labels < 0][0].tolist()}, which is no class's")
    strays = labels[(labels >= class_count) & (labels != VOID)]
    if strays.size:
        raise DatasetError(f"{path} has the label {strays[0]}, but only {class_count} classes are named")
    return labels.astype(np.uint8)


def _load(photograph: Path, mask: Path, class_count: int, colours: Array) -> Labelled:
    image = pictures.read_photograph(photograph, photograph)
    labels = _read_labels(mask, class_count, colours)
    pictures.check_size(labels.shape, image, mask)
    return Labelled(mask.stem, image, labels)


def read(folder: Path, split: str) -> Dataset:
    """A folder with one list of pictures, or none, is read whole."""
    classes, colours = _read_classes(folder)
    masks = pictures.pictures_by_stem(folder / "SegmentationClass")
    photographs = pictures.pictures_by_stem(folder / "JPEGImages")
    lists = {path.stem: path for path in sorted((folder / "ImageSets/Segmentation").glob("[!.]*.txt"))}
    if len(lists) > 1 and split not in lists:
        raise DatasetError(f"{folder} has no split {split!r}; name one of {', '.join(lists)} with --split")
    names = _lines(lists[split]) if split in lists else list(masks)
    for name in names:
        if name not in masks or name not in photographs:
            raise DatasetError(f"{folder / ('JPEGImages' if name in masks else 'SegmentationClass')} lacks {name}")
    return Dataset(classes, [partial(_load, photographs[name], masks[name], len(classes), colours) for name in names])


def write(folder: Path, classes: list[str], labelled: Iterable[Labelled]) -> None:
    for part in ("JPEGImages", "SegmentationClass"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "class_names.txt").write_text("".join(f"{name}\n" for name in classes), encoding="utf-8")
    for picture in labelled:
        Image.fromarray(picture.image).save(folder / f"JPEGImages/{picture.name}.jpg", quality=95, subsampling=0)
        mask = Image.fromarray(picture.labels)
        mask.putpalette(_palette().tobytes())
        mask.save(folder / f"SegmentationClass/{picture.name}.png")

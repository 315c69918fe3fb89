"""Labelled pictures, whatever layout they came from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageOps

from percept_training.arrays import Array
from percept_training.errors import DatasetError

VOID = 255  # the label of a pixel that counts for no class
MAX_NAME_BYTES = 63
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff")


@dataclass(frozen=True)
class Labelled:
    name: str
    image: Array  # uint8 RGB, upright
    labels: Array  # uint8, the same size


@dataclass(frozen=True)
class Dataset:
    classes: list[str]  # by label value, background first
    loaders: list[Callable[[], Labelled]]  # pictures are read one by one, so that only reduced ones are kept

    def __post_init__(self) -> None:
        if not 2 <= len(self.classes) <= VOID:
            raise DatasetError(f"expected background and 1 to {VOID - 1} more classes, but found {len(self.classes)}")
        seen: dict[str, str] = {}
        for name in self.classes:
            if not name.isprintable() or not 0 < len(name.encode()) <= MAX_NAME_BYTES:
                raise DatasetError(f"class {name!r}: a name is 1 to {MAX_NAME_BYTES} bytes of printable text")
            if name.casefold() in seen:
                raise DatasetError(f"classes {seen[name.casefold()]!r} and {name!r} look like one; spell them alike")
            seen[name.casefold()] = name


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 where a byte-order mark says so."""
    raw = path.read_bytes()
    try:
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise DatasetError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def open_picture(source: Path | IO[bytes], name: object) -> Image.Image:
    try:
        picture = Image.open(source)
        picture.load()
    except OSError as error:
        raise DatasetError(f"{name}: {error.strerror or error}") from None
    return picture


def read_photograph(source: Path | IO[bytes], name: object) -> Array:
    """Upright, as the daemon and labelling tools show it."""
    picture = ImageOps.exif_transpose(open_picture(source, name))
    if picture.mode.startswith("I;16"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return np.asarray(picture.convert("RGB"))


def pictures_by_stem(folder: Path) -> dict[str, Path]:
    paths = sorted(folder.iterdir())
    return {path.stem: path for path in paths if path.suffix.lower() in PICTURE_SUFFIXES and path.name[0] != "."}


def check_size(labels: tuple[int, ...], image: Array, name: object) -> None:
    if labels[:2] != image.shape[:2]:
        height, width = image.shape[:2]
        raise DatasetError(
            f"{name} is for {labels[1]}x{labels[0]} pixels, but its picture, upright, is {width}x{height}"
        )


def scaled_to(picture: Labelled, pixels: int) -> Labelled:
    """To about this area, as the daemon will scale a frame."""
    height, width = picture.labels.shape
    scale = np.sqrt(pixels / (height * width))
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    image = cv2.resize(picture.image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    return Labelled(picture.name, image, cv2.resize(picture.labels, size, interpolation=cv2.INTER_NEAREST_EXACT))

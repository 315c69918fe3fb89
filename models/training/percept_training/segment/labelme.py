"""LabelMe files: one JSON file of shapes for each photograph. What no shape covers is background."""

import base64
import io
import json
import unicodedata
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from percept_training.arrays import Array
from percept_training.errors import DatasetError
from percept_training.segment import pictures
from percept_training.segment.pictures import VOID, Dataset, Labelled

SPECIAL_LABELS = {"background": 0, "_background_": 0, "__ignore__": VOID}
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, IndexError)


def _label(shape: Any) -> str:
    return unicodedata.normalize("NFC", shape["label"].strip())


def _draw(canvas: ImageDraw.ImageDraw, shape: Any, value: int, path: Path) -> None:
    kind = shape.get("shape_type") or "polygon"
    points = np.array(shape["points"], np.float64)
    if kind in ("polygon", "oriented_rectangle"):
        canvas.polygon(points.ravel().tolist(), fill=value)
    elif kind == "rectangle":
        canvas.rectangle([*points.min(axis=0), *points.max(axis=0)], fill=value)
    elif kind == "circle":
        radius = np.linalg.norm(points[1] - points[0])
        canvas.ellipse([*(points[0] - radius), *(points[0] + radius)], fill=value)
    elif kind == "mask":
        mask = pictures.open_picture(io.BytesIO(base64.b64decode(shape["mask"])), path).convert("L")
        canvas.bitmap(points.min(axis=0).astype(int).tolist(), Image.fromarray(np.asarray(mask) > 0), fill=value)
    else:
        raise DatasetError(f"{path}: {_label(shape)!r} is a {kind}, which has no area; draw it as a polygon")


def _photograph(path: Path, document: Any) -> Array:
    if document.get("imageData"):
        return pictures.read_photograph(io.BytesIO(base64.b64decode(document["imageData"])), path)
    named = PureWindowsPath(document["imagePath"])
    # A path from another machine means nothing here, but the picture usually travels beside its file.
    photograph = path.parent / (named.name if named.anchor else named.as_posix())
    return pictures.read_photograph(photograph, f"{photograph}, named in {path.name}")


def _load(path: Path, name: str, values: dict[str, int]) -> Labelled:
    document = json.loads(pictures.read_text(path))
    try:
        image = _photograph(path, document)
        height, width = image.shape[:2]
        pictures.check_size((document.get("imageHeight") or height, document.get("imageWidth") or width), image, path)
        labels = Image.new("L", (width, height))
        for shape in document["shapes"]:
            _draw(ImageDraw.Draw(labels), shape, values[_label(shape)], path)
    except MALFORMED as error:
        raise DatasetError(f"{path} is not as LabelMe writes it: {error!r}") from None
    return Labelled(name, image, np.asarray(labels))


def read(folder: Path) -> Dataset:
    files, names = [], set()
    for path in sorted(folder.rglob("[!.]*.json")):
        try:
            document = json.loads(pictures.read_text(path))
            if "shapes" in document:
                names |= {_label(shape) for shape in document["shapes"]}
                files.append(path)
        except MALFORMED as error:
            raise DatasetError(f"{path} is not as LabelMe writes it: {error}") from None
    if not files:
        raise DatasetError(f"{folder} has no SegmentationClass (VOC), scene_gt.json (BOP) or LabelMe files")
    classes = ["background", *sorted(names - SPECIAL_LABELS.keys())]
    values = {**{name: value for value, name in enumerate(classes)}, **SPECIAL_LABELS}
    stems = ["_".join(path.relative_to(folder).with_suffix("").parts) for path in files]
    return Dataset(classes, [partial(_load, path, stem, values) for path, stem in zip(files, stems, strict=True)])

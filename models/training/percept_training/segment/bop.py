"""BOP folders: scenes with rgb, mask_visib and scene_gt.json. A class is named as its mesh is."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from percept_training.errors import DatasetError
from percept_training.segment import pictures
from percept_training.segment.pictures import Dataset, Labelled


def _load(photograph: Path, values: list[int]) -> Labelled:
    scene = photograph.parent.parent
    image = pictures.read_photograph(photograph, photograph)
    labels = np.zeros(image.shape[:2], np.uint8)
    for index, value in enumerate(values):
        path = scene / f"mask_visib/{photograph.stem}_{index:06}.png"
        mask = np.asarray(pictures.open_picture(path, path).convert("L"))
        pictures.check_size(mask.shape, image, path)
        labels[mask > 0] = value
    return Labelled(f"{scene.name}_{photograph.stem}", image, labels)


def _objects_by_picture(truth: Path) -> dict[Path, list[int]]:
    photographs = pictures.pictures_by_stem(truth.parent / "rgb")
    try:
        frames = json.loads(pictures.read_text(truth))
        objects = {f"{int(frame):06}": [int(item["obj_id"]) for item in items] for frame, items in frames.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DatasetError(f"{truth}: expected JSON with a list of objects, each with obj_id, for each frame") from None
    if missing := objects.keys() - photographs.keys():
        raise DatasetError(f"{truth.parent / 'rgb'} lacks frame {min(missing)}")
    return {photographs[frame]: objects[frame] for frame in sorted(objects)}


def read(folder: Path, split: str) -> Dataset:
    """`folder` is one scene, one split, or the dataset that holds the split."""
    root = folder / split if (folder / split).is_dir() else folder
    truths = [*root.glob("scene_gt.json"), *sorted(root.glob("*/scene_gt.json"))]
    if not truths:
        raise DatasetError(f"{folder} has no split {split!r}; name one of its folders with --split")
    frames = {path: ids for truth in truths for path, ids in _objects_by_picture(truth).items()}
    known = sorted({obj for ids in frames.values() for obj in ids})
    loaders = [partial(_load, path, [known.index(obj) + 1 for obj in ids]) for path, ids in frames.items()]
    return Dataset(["background", *(f"obj_{obj:06}" for obj in known)], list(loaders))

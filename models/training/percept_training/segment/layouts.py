"""Writes a PASCAL VOC, BOP or LabelMe folder as the plain VOC folder that `percept eval segment` reads."""

import argparse
import sys
from pathlib import Path

from percept_training.errors import DatasetError
from percept_training.segment import bop, labelme, voc
from percept_training.segment.pictures import Dataset


def read_dataset(folder: Path, split: str) -> Dataset:
    """Knows the layout by what the folder holds."""
    if not folder.is_dir():
        raise DatasetError(f"{folder} is not a folder")
    if (folder / "SegmentationClass").is_dir():
        dataset = voc.read(folder, split)
    elif any(folder.rglob("scene_gt.json")):
        dataset = bop.read(folder, split)
    else:
        dataset = labelme.read(folder)
    if not dataset.loaders:
        raise DatasetError(f"{folder} has no labelled pictures")
    return dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the labelled pictures")
    parser.add_argument("output", type=Path, help="the folder to make")
    parser.add_argument("--split", default="val", help="of a VOC or BOP folder that has several (default: val)")
    arguments = parser.parse_args()
    try:
        dataset = read_dataset(arguments.data, arguments.split)
        arguments.output.mkdir(parents=True)
        voc.write(arguments.output, dataset.classes, (load() for load in dataset.loaders))
    except (DatasetError, OSError) as error:
        sys.exit(str(error))
    print(f"wrote {len(dataset.loaders)} pictures of {len(dataset.classes)} classes to {arguments.output}")


if __name__ == "__main__":
    main()

"""Trains a segmenter on a PASCAL VOC, BOP or LabelMe folder and writes a model folder for perceptd."""

import argparse
import hashlib
import math
import shutil
import sys

import numpy as np
import torch
from torch import Tensor

from percept_training.arrays import Random
from percept_training.errors import DatasetError
from percept_training.export import picture_input, serving_hint, write_model_folder
from percept_training.layers import normalise
from percept_training.run import CHECKPOINT, Run, needs_hub_weights, recipe_parser, start_recipe
from percept_training.segment import objective, voc
from percept_training.segment.augment import Augmenter, Variation
from percept_training.segment.layouts import read_dataset
from percept_training.segment.networks import NETWORKS, Segmenter
from percept_training.segment.pictures import VOID, Dataset, Labelled, scaled_to
from percept_training.unfold import load_exported

HELD_OUT_RUN = 3  # neighbours by name are often near copies, so they are kept out together
FINE_TUNING_RATE = 0.5  # of the usual, when starting from a model.onnx
FIRST_LAYERS = ("encoder.conv1.", "encoder.bn1.", "encoder.layer1.")  # which then stay as they are, to save time
SETTINGS = ("network", "pixels", "crop", "turn", "mirror", "paste", "camouflage")


def add_segmenter_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    switch = argparse.BooleanOptionalAction
    add("--split", default="train", help="of a VOC or BOP folder that has several")
    add("--network", choices=NETWORKS, default="light", help="the architecture")
    add("--pixels", type=int, default=640 * 480, help="the area to which pictures are scaled, here and when served")
    add("--crop", type=int, default=192, help="the side of a training crop, a multiple of 32")
    add("--turn", type=float, default=35, help="the largest rotation, in degrees; 180 suits a view from above")
    add("--mirror", action=switch, default=False, help="only if no class is the mirror image of another")
    add("--paste", action=switch, default=True, help="paste objects between pictures; wrong if place decides class")
    add("--camouflage", action=switch, default=False, help="recolour and mottle classes; wrong if colour decides class")


def hold_out(pictures: list[Labelled], share: float) -> list[int]:
    """Evenly spaced runs of pictures, less any that would take a third or more of a class's pictures."""
    shown = np.array([np.bincount(picture.labels.ravel(), minlength=VOID + 1)[:VOID] > 0 for picture in pictures])
    spare = (shown.sum(axis=0) - 1) // 3
    runs = round(share * len(pictures) / HELD_OUT_RUN)
    held: list[int] = []
    for start in (int((run + 0.5) * len(pictures) / runs) - HELD_OUT_RUN // 2 for run in range(runs)):
        for index in range(max(start, 0), min(start + HELD_OUT_RUN, len(pictures))):
            if index not in held and (spare[shown[index]] > 0).all():
                spare -= shown[index]
                held.append(index)
    return held


def _fingerprint(classes: list[str], pictures: list[Labelled]) -> str:
    digest = hashlib.sha256("\n".join(classes).encode())
    for picture in pictures:
        digest.update(picture.labels.tobytes())
    return f"{len(pictures)} pictures, whose labels hash to {digest.hexdigest()[:12]}"


def _batch(augmenter: Augmenter, rng: Random, count: int) -> tuple[Tensor, Tensor]:
    images, labels = zip(*(augmenter.sample(rng) for _ in range(count)), strict=True)
    return normalise(torch.from_numpy(np.stack(images))), torch.from_numpy(np.stack(labels))


def _batch_loss(run: Run, augmenter: Augmenter, rng: Random) -> Tensor:
    images, labels = _batch(augmenter, rng, run.arguments.batch)
    with run.precision():
        scores = run.network(images.to(run.device))
    return objective.loss(rng, scores, labels.to(run.device))


def train_segmenter(arguments: argparse.Namespace, dataset: Dataset) -> tuple[Segmenter, list[Labelled], list[int]]:
    """Returns the network, the pictures at its scale, and which were kept out. Those go to held-out/ as VOC."""
    if arguments.crop % 32 or arguments.crop < 64 or not 64 * 64 <= arguments.pixels <= 2048 * 2048:
        sys.exit("--crop is a multiple of 32 from 64, and --pixels is an area from 4096 to 4194304, such as 307200")
    classes = dataset.classes
    pictures = [scaled_to(load(), arguments.pixels) for load in dataset.loaders]
    held = hold_out(pictures, arguments.validation_share)
    training = [picture for index, picture in enumerate(pictures) if index not in held]
    validation = [pictures[index] for index in held]
    print(f"{len(training)} pictures to train on, {len(held)} to validate on; classes: {', '.join(classes)}")

    network = NETWORKS[arguments.network](len(classes), needs_hub_weights(arguments))
    settings = {name: getattr(arguments, name) for name in SETTINGS} | {"data": _fingerprint(classes, pictures)}
    variation = Variation(
        arguments.crop, math.radians(arguments.turn), arguments.mirror, arguments.paste, arguments.camouflage
    )
    augmenter = Augmenter(training, variation)
    rate = network.learning_rate
    if arguments.start_from and not (arguments.start_from / CHECKPOINT).exists():
        typical = _batch(augmenter, np.random.default_rng(arguments.seed), 4 * arguments.batch)[0]
        load_exported(network, arguments.start_from / "model.onnx", typical, may_grow=True)
        for name, parameter in network.named_parameters():
            parameter.requires_grad_(not name.startswith(FIRST_LAYERS))
        arguments.start_from, rate = None, rate * FINE_TUNING_RATE
    run = Run(network, rate, arguments, settings)
    run.train(
        lambda rng: _batch_loss(run, augmenter, rng),
        (lambda: f"mean IoU {objective.mean_iou(network, validation, len(classes)):.3f}") if validation else None,
    )
    shutil.rmtree(arguments.output / "held-out", ignore_errors=True)
    if held:
        voc.write(arguments.output / "held-out", classes, (dataset.loaders[index]() for index in held))
    return network, pictures, held


def main() -> None:
    parser = recipe_parser(__doc__, "a PASCAL VOC folder, a BOP folder, or LabelMe files", steps=4000, batch=12)
    add_segmenter_flags(parser)
    arguments = start_recipe(parser)
    try:
        dataset = read_dataset(arguments.data, arguments.split)
        network, pictures, held = train_segmenter(arguments, dataset)
    except (DatasetError, OSError) as error:
        sys.exit(str(error))
    manifest = {
        "format": 1,
        "task": "segment",
        "description": f"{arguments.network} segmenter, trained on {len(pictures) - len(held)} pictures",
        "input": picture_input(arguments.pixels, network.size_multiple),
        "classes": dataset.classes,
    }
    write_model_folder(network, arguments.output, ["scores"], network.size_multiple, manifest)
    print(serving_hint(arguments.output))


if __name__ == "__main__":
    main()

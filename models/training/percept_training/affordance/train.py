"""Trains the affordance network on folders in UMD's layout, and writes a model folder for perceptd."""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from percept_training.affordance.frames import CLASSES, Frame, read_folder
from percept_training.affordance.network import AffordanceNetwork
from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError
from percept_training.export import picture_input, serving_hint, write_model_folder
from percept_training.height_map import CHANNELS, network_input
from percept_training.run import Run, needs_hub_weights, recipe_parser, start_recipe
from percept_training.segment import objective
from percept_training.segment.augment import relight
from percept_training.segment.pictures import VOID

SIDE = 160
MAX_PIXELS = 384 * 288  # of the served input
REAL_SHARE = 0.3
COLOURLESS_SHARE = 0.3


def _sample(rng: Random, frame: Frame) -> tuple[Array, Array]:
    parts = np.argwhere(frame.labels)
    anchor = (
        (parts[rng.integers(len(parts))] + parts.mean(axis=0)) / 2 if len(parts) else rng.random(2) * frame.labels.shape
    )
    angle = rng.normal(0, 0.25) if rng.random() < 0.8 else rng.uniform(-np.pi, np.pi)
    stretch = np.exp(rng.uniform(-0.4, 0.2) + rng.uniform(-0.12, 0.12, 2)) * [rng.choice([-1, 1]), 1]
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * stretch
    affine = np.column_stack([linear, rng.uniform(0.3, 0.7, 2) * SIDE - linear @ anchor[::-1]])
    height_map, image = frame.height_map.sample(rng, affine, SIDE), None
    if frame.image is not None and rng.random() > COLOURLESS_SHARE:
        shuffled = frame.image[..., rng.permutation(3)]
        warped = cv2.warpAffine(shuffled, affine, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        image = relight(rng, warped.astype(np.float32) / 255)
    labels = cv2.warpAffine(frame.labels, affine, (SIDE, SIDE), flags=cv2.INTER_NEAREST, borderValue=(VOID,))
    return network_input(labels.shape, image, height_map), labels


def _batch_loss(run: Run, real: list[Frame], rendered: list[Frame], rng: Random) -> Tensor:
    sources = [rendered if rendered and rng.random() > REAL_SHARE else real for _ in range(run.arguments.batch)]
    inputs, labels = zip(*(_sample(rng, frames[rng.integers(len(frames))]) for frames in sources), strict=True)
    with run.precision():
        scores = run.network(torch.from_numpy(np.stack(inputs)).to(run.device).permute(0, 3, 1, 2))
    return objective.loss(rng, scores, torch.from_numpy(np.stack(labels)).to(run.device))


@torch.no_grad()
def _report(run: Run, frames: list[Frame]) -> str:
    both, either = np.zeros((2, 2, len(CLASSES)))
    run.network.eval()
    for frame in frames:
        height, width = frame.labels.shape
        for mode, image in enumerate((None if frame.image is None else frame.image / 255, None)):
            padded = np.pad(
                network_input(frame.labels.shape, image, frame.height_map.channels()),
                ((0, -height % 16), (0, -width % 16), (0, 0)),
                "edge",
            )
            scores = run.network(torch.from_numpy(padded).to(run.device).permute(2, 0, 1)[None])
            found = (
                functional.interpolate(scores, padded.shape[:2], mode="bilinear")[0, :, :height, :width]
                .argmax(0)
                .cpu()
                .numpy()
            )
            ours, truth = (labels[..., None] == np.arange(len(CLASSES)) for labels in (found, frame.labels))
            both[mode] += (ours & truth).sum(axis=(0, 1))
            either[mode] += (ours | truth).sum(axis=(0, 1))
    run.network.train()
    means = [np.mean(both[mode, 1:][either[mode, 1:] > 0] / either[mode, 1:][either[mode, 1:] > 0]) for mode in (0, 1)]
    return f"mean IoU {means[0]:.3f} with colour, {means[1]:.3f} without"


def main() -> None:
    parser = recipe_parser(
        __doc__, "holds NAME_depth.png, NAME_label.png and optional NAME_rgb.jpg", steps=5000, batch=16
    )
    parser.add_argument("--rendered", type=Path, help="a second folder, from which most of each batch is drawn")
    parser.add_argument("--focal", type=float, default=570.3, help="of the depth frames, in pixels")
    arguments = start_recipe(parser)
    try:
        frames = read_folder(arguments.data, arguments.focal)
        rendered = read_folder(arguments.rendered, arguments.focal) if arguments.rendered else []
    except (DatasetError, OSError) as error:
        sys.exit(str(error))
    held = np.linspace(0, len(frames), 2 * int(arguments.validation_share * len(frames)) + 1).astype(int)[1::2]
    real, validation = (
        [frame for index, frame in enumerate(frames) if index not in held],
        [frames[index] for index in held],
    )
    print(f"{len(real)} frames and {len(rendered)} rendered views to train on, {len(validation)} frames to validate on")
    network = AffordanceNetwork(pretrained=needs_hub_weights(arguments))
    run = Run(
        network,
        network.learning_rate,
        arguments,
        {"frames": len(frames), "rendered": len(rendered), "focal": arguments.focal},
    )
    run.train(
        lambda rng: _batch_loss(run, real, rendered, rng), (lambda: _report(run, validation)) if validation else None
    )
    manifest = {
        "format": 1,
        "task": "affordance",
        "description": f"a network, trained on {len(real)} frames and {len(rendered)} rendered views",
        "input": picture_input(MAX_PIXELS, network.size_multiple),
    }
    write_model_folder(network, arguments.output, ["scores"], network.size_multiple, manifest, CHANNELS)
    print(serving_hint(arguments.output))


if __name__ == "__main__":
    main()

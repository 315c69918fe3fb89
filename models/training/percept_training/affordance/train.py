"""Trains the affordance network on folders in UMD's layout, and writes a model folder for perceptd."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from percept_training.affordance import aligned
from percept_training.affordance.frames import CLASSES, PIXEL_METRES, Frame, read_folder
from percept_training.affordance.network import ResNetAffordances, SmallAffordances, load
from percept_training.arrays import Array, Random
from percept_training.errors import DatasetError
from percept_training.export import picture_input, serving_hint, write_model_folder
from percept_training.height_map import CHANNELS, network_input
from percept_training.muon import MuonRun
from percept_training.run import Run, needs_hub_weights, recipe_parser, start_recipe
from percept_training.segment import objective
from percept_training.segment.augment import relight
from percept_training.segment.networks import Segmenter
from percept_training.segment.pictures import VOID
from percept_training.textures import smooth_noise

SIDE = 128
MAX_PIXELS = 384 * 288  # of the served input
REAL_SHARE = 0.25
# Of the crops: cells of up to 2.4 mm, as the daemon crops thin things, and the rest of up to MAX_CELL_METRES.
FINE_SHARE, MAX_CELL_METRES = 0.6, 0.0036
TEMPERATURE = 2.0  # of the distillation
COLOURLESS_SHARE = 0.15
POOR_DEPTH_SHARE = 0.55  # of the crops with colour
BLADE_SHARE = 0.4  # of the crops of frames that have one
LOW = 0.02  # metres: a sensor may miss what is thin and no higher than this
FINE_TUNING_RATE = 0.6  # of the rate for fresh weights
FIRST_LAYERS = ("stem", "encoder.conv1", "encoder.bn1", "encoder.layer1")  # of a ResNet; not fine-tuned
CUT = CLASSES.index("cut")


def _anchor(rng: Random, frame: Frame) -> Array:
    """The row and column of the middle of a tool, or now and then of anything."""
    labels = frame.labels
    if not labels.any() or rng.random() < 0.15:
        return np.asarray(rng.uniform(0.2, 0.8, 2) * labels.shape)
    present = np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1
    pixels = np.argwhere(labels == (CUT if CUT in present and rng.random() < BLADE_SHARE else rng.choice(present)))
    _, regions, _, centres = cv2.connectedComponentsWithStats((labels > 0).astype(np.uint8))
    pixel = pixels[rng.integers(len(pixels))]
    return np.asarray((pixel + 3 * centres[regions[tuple(pixel)], ::-1]) / 4)


def _with_poor_depth(rng: Random, height_map: Array, labels: Array) -> Array:
    """From afar, a thin tool sinks into the noise, and steel gives holes. Only colour then shows its parts."""
    heights, measured = height_map[..., 0].copy(), height_map[..., 1] > 0
    tall = cv2.dilate((heights > np.median(heights) + LOW).astype(np.uint8), np.ones((9, 9))) > 0
    low = (cv2.dilate(labels * (labels != VOID), np.ones((5, 5))) > 0) & ~tall
    table = float(np.median(heights[measured & ~low])) if (measured & ~low).any() else 0.0
    heights[low] = table + (heights[low] - table) * max(rng.uniform(-0.5, 0.8), 0)
    heights += rng.uniform(0, 0.0025) * smooth_noise(rng, SIDE, *rng.integers(25, 60, 2))
    lost = cv2.GaussianBlur(low.astype(np.float32), (0, 0), 1.5) * max(rng.uniform(-1.5, 4), 0)
    measured &= smooth_noise(rng, SIDE, *rng.integers(15, 50, 2)) + lost < rng.uniform(1.2, 3.5)
    return np.dstack([heights * measured, measured])


def _sample(rng: Random, frame: Frame) -> tuple[Array, Array]:
    anchor = _anchor(rng, frame)
    is_flat = np.percentile(frame.height_map.heights[::4, ::4], 98) < 2 * LOW
    angle = rng.uniform(-np.pi, np.pi) if rng.random() < (0.6 if is_flat else 0.15) else rng.normal(0, 0.25)
    zoom = (
        rng.uniform(-0.42, 0.02)
        if rng.random() < FINE_SHARE
        else rng.uniform(np.log(PIXEL_METRES / MAX_CELL_METRES), -0.42)
    )
    stretch = np.exp(zoom + rng.uniform(-0.1, 0.1, 2)) * [rng.choice([-1, 1]), 1]
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * stretch
    affine = np.column_stack([linear, rng.uniform(0.38, 0.62, 2) * SIDE - linear @ anchor[::-1]])
    height_map, image = frame.height_map.sample(rng, affine, SIDE), None
    if frame.image is not None and rng.random() > COLOURLESS_SHARE:
        shuffled = frame.image[..., rng.permutation(3)]
        warped = cv2.warpAffine(shuffled, affine, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        image = relight(rng, warped.astype(np.float32) / 255)
    labels = cv2.warpAffine(frame.labels, affine, (SIDE, SIDE), flags=cv2.INTER_NEAREST, borderValue=(VOID,))
    if image is not None and rng.random() < POOR_DEPTH_SHARE:
        height_map = _with_poor_depth(rng, height_map, labels)
    return network_input(labels.shape, image, height_map), labels


@dataclass(frozen=True)
class Source:
    frames: list[Frame]
    long_tools: list[aligned.LongTool]


def _batch(rng: Random, real: Source, rendered: Source, size: int, aligned_share: float) -> tuple[Tensor, Tensor]:
    samples = []
    for _ in range(size):
        is_aligned = rng.random() < aligned_share
        source = rendered if rendered.frames and rng.random() > REAL_SHARE / (1 + is_aligned) else real
        samples.append(
            aligned.sample(rng, source.long_tools, SIDE)
            if is_aligned and source.long_tools
            else _sample(rng, source.frames[rng.integers(len(source.frames))])
        )
    inputs, labels = (np.stack(part) for part in zip(*samples, strict=True))
    # The daemon packs its crops side by side, so a seam must mean nothing.
    for index in np.flatnonzero(rng.random(size) < 0.3):
        strip = (slice(rng.integers(8, 28)), slice(None))[:: rng.choice([-1, 1])]
        for part in (inputs, labels):
            part[index][strip] = part[index - 1, ::-1, ::-1][strip]
    return torch.from_numpy(inputs).permute(0, 3, 1, 2), torch.from_numpy(labels)


def distillation_loss(scores: Tensor, taught: Tensor) -> Tensor:
    """Hinton, Vinyals and Dean, "Distilling the Knowledge in a Neural Network"."""
    own, theirs = ((logits.float() / TEMPERATURE).log_softmax(dim=1) for logits in (scores, taught.detach()))
    return TEMPERATURE**2 * (theirs.exp() * (theirs - own)).sum(dim=1).mean()


def _batch_loss(run: Run, real: Source, rendered: Source, teacher: Segmenter | None, rng: Random) -> Tensor:
    inputs, labels = (
        part.to(run.device) for part in _batch(rng, real, rendered, run.arguments.batch, run.arguments.aligned_share)
    )
    with run.precision():
        scores, taught = run.network(inputs), teacher(inputs) if teacher else None
    error = objective.loss(rng, scores, labels)
    return error if taught is None else error + distillation_loss(scores, taught)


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


def _first_network(arguments: argparse.Namespace, typical: Tensor) -> Segmenter:
    if not arguments.start_from:
        return SmallAffordances() if arguments.network == "small" else ResNetAffordances(needs_hub_weights(arguments))
    network = load(arguments.start_from, typical)
    for name in FIRST_LAYERS if isinstance(network, ResNetAffordances) else ():
        network.get_submodule(name).requires_grad_(False)
    return network


def main() -> None:
    parser = recipe_parser(
        __doc__, "holds NAME_depth.png, NAME_label.png and optional NAME_rgb.jpg", steps=5000, batch=16
    )
    parser.add_argument("--rendered", type=Path, help="a second folder, from which most of each batch is drawn")
    parser.add_argument("--focal", type=float, default=570.3, help="of the depth frames, in pixels")
    parser.add_argument("--aligned-share", type=float, default=0.3, help="of each batch: long tools in colour alone")
    parser.add_argument(
        "--network",
        choices=["resnet", "small"],
        default="resnet",
        help="`small` is three times as fast, and needs far more data; --start-from keeps its own",
    )
    parser.add_argument("--teacher", type=Path, help="a run's or a model's folder, whose answers are learnt too")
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
    sources = [Source(group, aligned.long_tools(group)) for group in (real, rendered)]
    typical = _batch(np.random.default_rng(arguments.seed), sources[0], sources[1], 2 * arguments.batch, 0)[0]
    try:
        teacher = load(arguments.teacher, typical).eval().requires_grad_(False) if arguments.teacher else None
        network = _first_network(arguments, typical)
    except (DatasetError, OSError) as error:
        sys.exit(str(error))
    rate = network.learning_rate * (FINE_TUNING_RATE if arguments.start_from else 1)
    arguments.start_from = None
    settings = {"frames": len(frames), "rendered": len(rendered), "focal": arguments.focal}
    run = (MuonRun if isinstance(network, SmallAffordances) else Run)(
        network, rate, arguments, settings | {"aligned": arguments.aligned_share}
    )
    teacher = teacher and teacher.to(run.device)
    run.train(
        lambda rng: _batch_loss(run, sources[0], sources[1], teacher, rng),
        (lambda: _report(run, validation)) if validation else None,
    )
    manifest = {
        "format": 1,
        "task": "affordance",
        "description": f"a network, trained on {len(real)} frames and {len(rendered)} rendered views",
        "input": picture_input(MAX_PIXELS, network.size_multiple) | {"max_cell_metres": MAX_CELL_METRES},
    }
    write_model_folder(network, arguments.output, ["scores"], network.size_multiple, manifest, CHANNELS)
    print(serving_hint(arguments.output))


if __name__ == "__main__":
    main()

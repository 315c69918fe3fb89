"""Trains a grasp network on a Cornell-layout folder and writes a model folder for perceptd."""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch

from percept_training.arrays import Random
from percept_training.errors import DatasetError
from percept_training.export import picture_input, serving_hint, write_model_folder
from percept_training.grasp import networks, validate
from percept_training.grasp.augment import SIDE, Augmenter
from percept_training.grasp.cornell import KINECT_FOCAL, Frame, read_training_frames, split_by_object
from percept_training.grasp.objective import loss, make_targets
from percept_training.height_map import network_input
from percept_training.run import Run, needs_hub_weights, recipe_parser, start_recipe

LEARNING_RATE = 1e-3
RENDERED_FOCAL = 575.0  # of percept-render-grasps
SETTINGS = ("network", "attention", "dilation", "depth", "focal")


def _parse_arguments() -> argparse.Namespace:
    data = "holds pcdNNNNr.png or .jpg with pcdNNNNcpos.txt, at any depth"
    parser = recipe_parser(__doc__, data, steps=8000, batch=16)
    add = parser.add_argument
    switch = argparse.BooleanOptionalAction
    add("--network", choices=["resnet", "double-attention"], default="resnet", help="the architecture")
    add("--attention", action=switch, default=True, help="double-attention's two attention modules")
    add("--dilation", action=switch, default=True, help="double-attention's dilated convolutions")
    add("--depth", action=switch, default=True, help="resnet takes depth too, if any frame has it")
    add("--focal", type=float, default=KINECT_FOCAL, help="of the depth frames, in pixels")
    add("--rendered", type=Path, help="a second folder, from which half of each batch is drawn")
    arguments = start_recipe(parser)
    if arguments.network == "resnet" and not (arguments.attention and arguments.dilation):
        parser.error("--no-attention and --no-dilation apply to --network double-attention")
    return arguments


def _first_network(arguments: argparse.Namespace, has_depth: bool) -> networks.GraspNetwork:
    if arguments.network == "resnet":
        return networks.ResNetNetwork(needs_hub_weights(arguments), arguments.depth and has_depth)
    return networks.DoubleAttentionNetwork(arguments.attention, arguments.dilation)


def _train(run: Run, network: networks.GraspNetwork, augmenter: Augmenter, validation: list[Frame]) -> None:
    def batch_loss(rng: Random) -> torch.Tensor:
        samples = [augmenter.sample(rng) for _ in range(run.arguments.batch)]
        inputs = np.stack(
            [network_input((SIDE, SIDE), s.picture, s.height_map)[..., : network.channels] for s in samples]
        )
        with run.precision():
            maps = network(torch.from_numpy(inputs).to(run.device).permute(0, 3, 1, 2))
        return loss(maps, make_targets(samples, SIDE, network.stride, run.device))

    def report() -> str:
        loose, strict = validate.accuracy(network, validation)
        return f"{loose:.1%} at Jaccard 0.25, {strict:.1%} at 0.45"

    run.train(batch_loss, report if validation else None)


def main() -> None:
    arguments = _parse_arguments()
    try:
        frames = read_training_frames(arguments.data, arguments.focal)
        rendered = read_training_frames(arguments.rendered, RENDERED_FOCAL) if arguments.rendered else []
        network = _first_network(arguments, any(frame.height_map for frame in frames + rendered))
    except (DatasetError, OSError) as error:
        sys.exit(str(error))
    training, validation = split_by_object(frames, arguments.validation_share)
    print(f"{len(training)} frames and {len(rendered)} rendered scenes to train on, {len(validation)} to validate on")
    settings = {name: getattr(arguments, name) for name in SETTINGS} | {"rendered": len(rendered)}
    uses_depth = network.channels > 3
    run = Run(network, LEARNING_RATE, arguments, settings)
    _train(run, network, Augmenter(training, rendered, uses_depth), validation)
    manifest = {
        "format": 1,
        "task": "grasp",
        "description": f"{arguments.network} grasp network, trained on {len(training)} frames",
        "input": picture_input(validate.INPUT_PIXELS, networks.SIZE_MULTIPLE) | {"depth": uses_depth},
    }
    served = networks.Served(network)
    write_model_folder(served, arguments.output, networks.OUTPUTS, networks.SIZE_MULTIPLE, manifest, network.channels)
    print(serving_hint(arguments.output))


if __name__ == "__main__":
    main()

"""Trains a grasp network on a Cornell-layout folder and writes a model folder for perceptd."""

import argparse
import sys

import numpy as np
import torch

from percept_training.arrays import Random
from percept_training.errors import DatasetError
from percept_training.export import picture_input, serving_hint, write_model_folder
from percept_training.grasp import networks, validate
from percept_training.grasp.augment import SIDE, Augmenter
from percept_training.grasp.cornell import Frame, read_training_frames, split_by_object
from percept_training.grasp.objective import loss, make_targets
from percept_training.layers import normalise
from percept_training.run import Run, checkpoint_path, recipe_parser, start_recipe

LEARNING_RATE = 1e-3
SETTINGS = ("network", "attention", "dilation")


def _parse_arguments() -> argparse.Namespace:
    data = "holds pcdNNNNr.png or .jpg with pcdNNNNcpos.txt, at any depth"
    parser = recipe_parser(__doc__, data, steps=8000, batch=16)
    add = parser.add_argument
    switch = argparse.BooleanOptionalAction
    add("--network", choices=["resnet", "double-attention"], default="resnet", help="the architecture")
    add("--attention", action=switch, default=True, help="double-attention's two attention modules")
    add("--dilation", action=switch, default=True, help="double-attention's dilated convolutions")
    arguments = start_recipe(parser)
    if arguments.network == "resnet" and not (arguments.attention and arguments.dilation):
        parser.error("--no-attention and --no-dilation apply to --network double-attention")
    return arguments


def _train(arguments: argparse.Namespace, training: list[Frame], validation: list[Frame]) -> networks.GraspNetwork:
    network: networks.GraspNetwork = (
        networks.ResNetNetwork(pretrained=not checkpoint_path(arguments).exists())
        if arguments.network == "resnet"
        else networks.DoubleAttentionNetwork(arguments.attention, arguments.dilation)
    )
    run = Run(network, LEARNING_RATE, arguments, {name: getattr(arguments, name) for name in SETTINGS})
    augmenter = Augmenter(training)

    def batch_loss(rng: Random) -> torch.Tensor:
        pictures, rectangles = zip(*(augmenter.sample(rng) for _ in range(arguments.batch)), strict=True)
        with run.precision():
            maps = network(normalise(torch.from_numpy(np.stack(pictures)).to(run.device, torch.float32)))
        return loss(maps, make_targets(list(rectangles), SIDE, network.stride, run.device))

    def report() -> str:
        loose, strict = validate.accuracy(network, validation)
        return f"{loose:.1%} at Jaccard 0.25, {strict:.1%} at 0.45"

    run.train(batch_loss, report if validation else None)
    return network


def main() -> None:
    arguments = _parse_arguments()
    try:
        training, validation = split_by_object(read_training_frames(arguments.data), arguments.validation_share)
    except (DatasetError, OSError) as error:
        sys.exit(str(error))
    print(f"{len(training)} frames to train on, {len(validation)} to validate on")
    network = _train(arguments, training, validation)
    manifest = {
        "format": 1,
        "task": "grasp",
        "description": f"{arguments.network} grasp network, trained on {len(training)} frames",
        "input": picture_input(validate.INPUT_PIXELS, networks.SIZE_MULTIPLE),
    }
    write_model_folder(networks.Served(network), arguments.output, networks.OUTPUTS, networks.SIZE_MULTIPLE, manifest)
    print(serving_hint(arguments.output))


if __name__ == "__main__":
    main()

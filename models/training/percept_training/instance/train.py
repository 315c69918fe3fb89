"""Trains the instance segmenter on a folder of frames with instance masks, such as percept-render-heaps writes."""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from percept_training import export, run
from percept_training.arrays import Random
from percept_training.errors import DatasetError
from percept_training.instance import augment, frames
from percept_training.instance.network import CHANNELS, SIZE_MULTIPLE, InstanceNetwork
from percept_training.muon import MuonRun
from percept_training.unfold import load_exported

LEARNING_RATE = 2.5e-3
PIXELS = 384 * 288
# Two cells are on one object with the logit SAME_LOGIT less the distance between their embeddings, in which a cell's
# own place counts PLACE_GAIN a cell. src/model/instance_tuning.h has both.
SAME_LOGIT, PLACE_GAIN = 5.0, 0.25
EDGE_WEIGHT = 3.0  # of a pixel on a contact or an outline, against one that is not


def _map_loss(logits: Tensor, maps: Tensor) -> Tensor:
    targets, labelled = maps[:, :3], maps[:, 3:]
    weights = torch.cat([1 + 3 * maps[:, 2:3], 1 + (EDGE_WEIGHT - 1) * maps[:, 1:3]], dim=1) * labelled
    errors = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="none")
    return errors.mean(dim=(0, 2, 3)) @ errors.new_tensor([2.0, 3.0, 0.7])


def _embedding_loss(offsets: Tensor, samples: Tensor) -> Tensor:
    cells, numbers = samples[:, 0], samples[:, 1]
    chosen = offsets.flatten(2).transpose(1, 2).take_along_dim(cells[..., None], dim=1)
    places = torch.stack([cells % offsets.shape[3], cells // offsets.shape[3]], dim=2) * PLACE_GAIN
    points = chosen + functional.pad(places, (0, chosen.shape[2] - 2))
    squares = points.square().sum(dim=2)
    distances = (squares[:, None] + squares[..., None] - 2 * points @ points.transpose(1, 2)).clamp(min=0.01).sqrt()
    same, counted = numbers[:, None] == numbers[..., None], (numbers[:, None] > 0) & (numbers[..., None] > 0)
    return functional.binary_cross_entropy_with_logits(SAME_LOGIT - distances, same.float(), counted * (1.0 + same))


def loss(outputs: tuple[Tensor, Tensor], maps: Tensor, samples: Tensor) -> Tensor:
    return _map_loss(outputs[0].float(), maps.permute(0, 3, 1, 2)) + 2 * _embedding_loss(outputs[1].float(), samples)


def main() -> None:
    parser = run.recipe_parser(__doc__, "a folder of frames", steps=20000, batch=16)
    parser.set_defaults(validation_share=0)
    arguments = run.start_recipe(parser)
    if arguments.validation_share:
        parser.error("make validation frames with another seed, and score them with `percept eval segment`")
    stems = frames.stems_in(arguments.data)

    def batch(rng: Random, size: int) -> list[Tensor]:
        examples = [augment.example(rng, lambda: frames.read(stems[rng.integers(len(stems))])) for _ in range(size)]
        return [torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True)]

    network = InstanceNetwork()
    if arguments.start_from and not (arguments.start_from / run.CHECKPOINT).exists():
        typical = batch(np.random.default_rng(arguments.seed), 2 * arguments.batch)[0].permute(0, 3, 1, 2)
        try:
            load_exported(network, arguments.start_from / "model.onnx", typical)
        except (DatasetError, OSError) as error:
            sys.exit(f"--start-from: {error}")
        arguments.start_from = None
    training = MuonRun(network, LEARNING_RATE, arguments, {"steps": None})

    def batch_loss(rng: Random) -> Tensor:
        image, maps, samples = (part.to(training.device) for part in batch(rng, arguments.batch))
        with training.precision():
            outputs = network(image.permute(0, 3, 1, 2))
        return loss(outputs, maps, samples)

    training.train(batch_loss, None)
    write_model(network, arguments.output)
    print(export.serving_hint(arguments.output))


def write_model(network: InstanceNetwork, folder: Path) -> None:
    manifest = {
        "format": 1,
        "task": "segment",
        "method": "instances",
        "description": "objects of any kind, from colour, depth or both",
        "input": export.picture_input(PIXELS, SIZE_MULTIPLE),
    }
    export.write_model_folder(network, folder, ["logits", "offsets"], SIZE_MULTIPLE, manifest, CHANNELS)


if __name__ == "__main__":
    main()

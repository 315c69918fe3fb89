"""Trains the segmenter of the model `cell` on scenes that it renders as it goes, and writes a model folder.

No scene is held out: score the result with `percept eval collision`.
"""

import io
from collections.abc import Iterator

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from percept_training.arrays import Array, Random
from percept_training.cell.augment import vary
from percept_training.cell.paint import paint
from percept_training.cell.photograph import photograph, random_camera
from percept_training.cell.scene import CLASSES, OBSTACLE, OPENING, crowded_scene
from percept_training.cell.shapes import STYLES
from percept_training.export import picture_input, write_model_folder
from percept_training.layers import normalise
from percept_training.run import Run, needs_hub_weights, recipe_parser, start_recipe
from percept_training.segment.networks import Light
from percept_training.segment.pictures import VOID, Labelled, scaled_to

WIDTH, HEIGHT = 448, 320
RENDERED_WIDTH, CAMERAS = 672, 8
PERFORATED_SHARE, PAINTED_SHARE = 0.5, 0.35
NEW_SCENES = 2  # a step
CLOSED_HOLE = 7  # pixels; a narrower hole in an obstacle is labelled as part of it
CLASS_WEIGHTS = (1, 1, 1, 3, 2, 1.5, 3)
EDGE_WEIGHT = 4


class Scenes(Dataset[tuple[Array, Array]]):
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._cameras = [random_camera(np.random.default_rng([seed, i]), RENDERED_WIDTH) for i in range(CAMERAS)]

    def __getitem__(self, index: int) -> tuple[Array, Array]:
        rng, styles = np.random.default_rng([self._seed, CAMERAS + index]), STYLES["train"]
        scene = crowded_scene(rng, styles, rng.random() < PERFORATED_SHARE)
        image, labels = photograph(rng, scene, self._cameras[index % CAMERAS], styles.patterns)
        if rng.random() < PAINTED_SHARE:
            image, labels = paint(rng, image, labels)
        if rng.random() < 0.5:
            jpeg = io.BytesIO()
            Image.fromarray(image).save(jpeg, "JPEG", quality=int(rng.integers(80, 100)))
            image = np.asarray(Image.open(jpeg))
        small = scaled_to(Labelled("", image, labels), WIDTH * HEIGHT)
        is_obstacle = (small.labels == OBSTACLE).astype(np.uint8)
        closed = cv2.morphologyEx(is_obstacle, cv2.MORPH_CLOSE, np.ones((CLOSED_HOLE, CLOSED_HOLE), np.uint8))
        return small.image, np.where((closed > 0) & (small.labels == OPENING), np.uint8(OBSTACLE), small.labels)


def batches(run: Run) -> Iterator[tuple[Tensor, Tensor]]:
    """Drawn from the latest scenes, since rendering one takes much longer than a GPU takes to learn from it."""
    kept, first = run.arguments.kept, NEW_SCENES * run.step
    images = torch.empty(kept, HEIGHT, WIDTH, 3, dtype=torch.uint8, device=run.device)
    labels = torch.empty(kept, HEIGHT, WIDTH, dtype=torch.uint8, device=run.device)
    loader = DataLoader(
        Scenes(run.arguments.seed),
        batch_size=None,
        sampler=range(first, NEW_SCENES * run.arguments.steps),
        num_workers=run.arguments.renderers,
        collate_fn=tuple,
        pin_memory=run.device.type == "cuda",
        prefetch_factor=8,
    )
    for count, scene in enumerate(loader, 1):
        images[(count - 1) % kept], labels[(count - 1) % kept] = map(torch.from_numpy, scene)
        if count % NEW_SCENES == 0:
            chosen = torch.randint(min(count, kept), (run.arguments.batch,), device=run.device)
            yield vary(images[chosen], labels[chosen], len(CLASSES))


def loss(scores: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy, with more weight on small classes and near edges, where the clearance is measured."""
    scores = functional.interpolate(scores.float().contiguous(), labels.shape[1:], mode="bilinear")
    errors = functional.cross_entropy(
        scores, labels, scores.new_tensor(CLASS_WEIGHTS), ignore_index=VOID, reduction="none"
    )
    values = labels.float()
    is_near_edge = functional.max_pool2d(values, 7, 1, 3) > -functional.max_pool2d(-values, 7, 1, 3)
    return (errors * (1 + EDGE_WEIGHT * is_near_edge)).mean()


def main() -> None:
    parser = recipe_parser(__doc__, None, steps=22720, batch=32)
    parser.add_argument("--renderers", type=int, default=1, help="processes that render")
    parser.add_argument("--kept", type=int, default=2000, help="scenes to draw from, at 0.6 MB each")
    arguments = start_recipe(parser)
    network = Light(len(CLASSES), needs_hub_weights(arguments))
    run = Run(network, network.learning_rate, arguments, {})
    stream = batches(run)

    def batch_loss(_: Random) -> Tensor:
        images, labels = next(stream)
        with run.precision():
            scores = network(normalise(images))
        return loss(scores, labels)

    run.train(batch_loss, None)
    manifest = {
        "format": 1,
        "task": "segment",
        "input": picture_input(WIDTH * HEIGHT, network.size_multiple),
        "classes": CLASSES,
        "crf": {"default": True, "widths": [20, 10, 3], "weights": [1.5, 0.5], "iterations": 5},
    }
    write_model_folder(network, arguments.output, ["scores"], network.size_multiple, manifest)


if __name__ == "__main__":
    main()

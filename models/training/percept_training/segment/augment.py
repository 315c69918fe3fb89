"""Makes training crops: zoomed, rotated and relit, with objects from other pictures pasted in."""

from dataclasses import dataclass

import cv2
import numpy as np

from percept_training.arrays import Array, Random
from percept_training.segment.pictures import VOID, Labelled
from percept_training.textures import random_table, smooth_noise

ZOOM_RANGE = (0.72, 1.4)
MIN_REGION_PIXELS = 30


@dataclass(frozen=True)
class Variation:
    side: int  # of a crop, in network pixels
    turn: float  # the largest rotation, radians
    mirror: bool
    paste: bool
    camouflage: bool


@dataclass(frozen=True)
class Region:
    """One connected piece of one class."""

    picture: Labelled
    label: int
    box: tuple[int, int, int, int]  # u, v, width, height


def _regions(picture: Labelled) -> list[Region]:
    regions = []
    for label in np.flatnonzero(np.bincount(picture.labels.ravel())[1:VOID]) + 1:
        statistics = cv2.connectedComponentsWithStats((picture.labels == label).astype(np.uint8))[2]
        large = (row for row in statistics[1:].tolist() if row[4] >= MIN_REGION_PIXELS)
        regions += [Region(picture, int(label), (u, v, width, height)) for u, v, width, height, _ in large]
    return regions


def relight(rng: Random, picture: Array) -> Array:
    """Leaves hues alone, since colour may be all that tells two parts apart."""
    saturation = rng.uniform(0.75, 1.25)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    picture = cv2.transform(picture, mixing * rng.uniform(0.92, 1.08, (3, 1)) * rng.uniform(0.65, 1.3))
    picture = picture * (1 + float(rng.uniform(0, 0.12)) * smooth_noise(rng, len(picture), 3, 3))[..., None]
    picture = cv2.pow(np.clip(picture, 1e-4, 1), float(np.exp(rng.uniform(-0.25, 0.25))))
    if rng.random() < 0.2:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.2))
    if rng.random() < 0.3:
        picture += float(rng.uniform(0, 0.06)) * (rng.random(picture.shape, dtype=np.float32) - 0.5)
    return np.clip(picture, 0, 1)


def _camouflage(rng: Random, image: Array, labels: Array) -> Array:
    """Gives a class nearly another's colour, and mottles some, so that shape has to tell them apart."""
    side = len(image)
    masks = [(labels == label).astype(np.uint8) for label in np.flatnonzero(np.bincount(labels.ravel())[:VOID])]
    means = np.array([cv2.mean(image, mask)[:3] for mask in masks]) + 0.02
    for index, mask in enumerate(masks):
        gain = np.ones((1, 1, 3), np.float32)
        if rng.random() < 0.35:
            gain *= np.clip(means[rng.integers(len(means))] / means[index] * rng.uniform(0.85, 1.15), 0.3, 3)
        if rng.random() < 0.4:
            cells = np.exp(rng.uniform(np.log(6), np.log(side / 2)) + rng.normal(0, 0.3, 2)).astype(int) + 2
            mottle = np.tanh(rng.choice([1, 5]) * (smooth_noise(rng, side, *cells) - rng.uniform(0, 1)))
            gain = gain * (1 + rng.uniform(0.03, 0.22) * mottle[..., None]).astype(np.float32)
        image = image * (1 + (gain - 1) * cv2.GaussianBlur(mask.astype(np.float32), (5, 5), 0.7)[..., None])
    return image


class Augmenter:
    def __init__(self, pictures: list[Labelled], variation: Variation) -> None:
        self._pictures, self._variation = pictures, variation
        by_label: dict[int, list[Region]] = {}
        for region in (region for picture in pictures for region in _regions(picture)):
            by_label.setdefault(region.label, []).append(region)
        self._regions_by_class = list(by_label.values())

    def sample(self, rng: Random) -> tuple[Array, Array]:
        """A square float32 RGB picture in 0..1, and its labels."""
        side, pasting = self._variation.side, self._variation.paste and self._regions_by_class
        draw = rng.random()
        if pasting and draw < 0.08:
            image, labels = random_table(rng, side), np.zeros((side, side), np.uint8)
        elif self._regions_by_class and draw < 0.65:
            image, labels = self._around(rng, self._any_region(rng))
        else:
            picture = self._pictures[rng.integers(len(self._pictures))]
            image, labels = self._crop(rng, picture, rng.random(2) * picture.labels.shape[::-1])
        if pasting and (draw < 0.08 or rng.random() < 0.6):
            for _ in range(rng.integers(1, 4)):
                self._paste(rng, image, labels)
        if self._variation.camouflage and rng.random() < 0.7:
            image = _camouflage(rng, image, labels)
        return relight(rng, image), labels

    def _any_region(self, rng: Random) -> Region:
        """Every class is drawn as often, however rare or small."""
        regions = self._regions_by_class[rng.integers(len(self._regions_by_class))]
        return regions[rng.integers(len(regions))]

    def _around(self, rng: Random, region: Region) -> tuple[Array, Array]:
        u, v, width, height = region.box
        return self._crop(rng, region.picture, np.array([u, v]) + rng.uniform(0.2, 0.8, 2) * (width, height))

    def _crop(self, rng: Random, picture: Labelled, anchor: Array) -> tuple[Array, Array]:
        side = self._variation.side
        angle = self._variation.turn * rng.triangular(-1, 0, 1)
        zoom = np.exp(rng.uniform(*np.log(ZOOM_RANGE)))
        linear = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        if self._variation.mirror:
            linear[:, 0] *= rng.choice([-1, 1])
        affine = np.column_stack([linear, rng.uniform(0.12, 0.88, 2) * side - linear @ anchor])
        image = cv2.warpAffine(picture.image, affine, (side, side), borderMode=cv2.BORDER_REPLICATE)
        labels = cv2.warpAffine(picture.labels, affine, (side, side), flags=cv2.INTER_NEAREST, borderValue=(VOID,))
        return image.astype(np.float32) / 255, labels

    def _paste(self, rng: Random, image: Array, labels: Array) -> None:
        region = self._any_region(rng)
        layer, layer_labels = self._around(rng, region)
        covered, label = layer_labels == region.label, region.label
        if rng.random() < 0.15:
            # An object's outline, filled with something else, teaches that a pasted edge is no object.
            picture = self._pictures[rng.integers(len(self._pictures))]
            layer, layer_labels = self._crop(rng, picture, rng.random(2) * picture.labels.shape[::-1])
            covered, label = covered & (layer_labels == 0), 0
        coverage = cv2.GaussianBlur(covered.astype(np.float32), (3, 3), rng.uniform(0.4, 0.9))
        image[:] = cv2.blendLinear(layer * float(rng.uniform(0.85, 1.15)), image, coverage, 1 - coverage)
        labels[covered] = label

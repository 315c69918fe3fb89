"""Makes training pictures: frames cropped, zoomed, rotated and relit, and objects laid on new tables."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from percept_training.arrays import Array, Random
from percept_training.grasp.blocks import random_block
from percept_training.grasp.cornell import Frame
from percept_training.grasp.cutouts import Cutout, cut_out
from percept_training.grasp.rectangles import NO_RECTANGLES, transform
from percept_training.height_map import HeightMap
from percept_training.textures import random_table, smooth_noise

SIDE = 160  # network pixels
# Network pixels per pixel of a 640x480 frame. The daemon uses 0.5, and up to 1 inside a region of interest.
ZOOM_RANGE = (0.36, 1.05)
REFERENCE_PIXELS = 640 * 480
RENDERED_SHARE = 0.5
RENDERED_ZOOM_RANGE = (0.42, 0.7)
DEPTH_FRAME_SHARE = 0.3  # of the real crops, since few real frames have depth
COLOUR_ONLY_SHARE, DEPTH_ONLY_SHARE = 0.15, 0.3  # of the crops that have both


@dataclass(frozen=True)
class Sample:
    picture: Array | None  # float32 RGB, SIDE x SIDE in 0..1
    height_map: Array | None
    rectangles: Array
    qualities: Array


def _placement(rng: Random, anchor: Array, zoom: float, margin: float) -> Array:
    """A turn, mirror and zoom that puts the anchor at a random spot of the crop."""
    angle = rng.uniform(0, 2 * np.pi)
    linear = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear[:, 0] *= rng.choice([-1, 1])
    return np.column_stack([linear, rng.uniform(margin, SIDE - margin, 2) - linear @ anchor])


def _warp(picture: Array, affine: Array, border: int) -> Array:
    """Warps at twice the size and averages, as the daemon's area filter does. Gives float32 in 0..1."""
    doubled = 2 * affine
    doubled[:, 2] += 0.5
    large = cv2.warpAffine(picture, doubled, (2 * SIDE, 2 * SIDE), borderMode=border)
    return cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _zoom(rng: Random, limits: tuple[float, float] = ZOOM_RANGE) -> float:
    return float(np.exp(rng.uniform(*np.log(limits))))


def _at_reference_scale(frame: Frame) -> Frame:
    """Reduces a larger frame to the pixel count for which the zooms are set."""
    scale = np.sqrt(REFERENCE_PIXELS / (frame.image.shape[0] * frame.image.shape[1]))
    if scale >= 1:
        return frame
    image = cv2.resize(frame.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return replace(frame, image=image, rectangles=((frame.rectangles + 0.5) * scale - 0.5).astype(np.float32))


def _relight(rng: Random, picture: Array) -> Array:
    if rng.random() < 0.3:
        picture = np.ascontiguousarray(picture[..., rng.permutation(3)])
    saturation = 0.0 if rng.random() < 0.07 else rng.uniform(0.6, 1.4)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    picture = cv2.transform(picture, mixing * rng.uniform(0.88, 1.12, (3, 1)) * rng.uniform(0.55, 1.2))
    picture = picture * (1 + float(rng.uniform(0, 0.14)) * smooth_noise(rng, SIDE, 3, 3))[..., None]
    picture = cv2.pow(np.clip(picture, 1e-4, 1), float(np.exp(rng.uniform(-0.35, 0.35))))
    if rng.random() < 0.25:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.5:
        picture = picture + float(rng.uniform(0, 0.025)) * rng.standard_normal(picture.shape, dtype=np.float32)
    return np.clip(picture, 0, 1)


def _to_image(height_map: HeightMap, image: Array) -> Array:
    """From the height map's pixels to the image's."""
    v, u = np.divide(image.shape[:2], height_map.heights.shape)
    return np.array([[u, 0, (u - 1) / 2], [0, v, (v - 1) / 2], [0, 0, 1]])


class Augmenter:
    def __init__(self, frames: list[Frame], rendered: list[Frame], uses_depth: bool) -> None:
        self._frames = [_at_reference_scale(frame) for frame in frames if len(frame.rectangles)]
        self._rendered = rendered
        self._uses_depth = uses_depth
        self._with_depth = [frame for frame in self._frames if frame.height_map and uses_depth]
        self._cutouts = [cutout for cutout in map(cut_out, self._frames) if cutout is not None]
        # Larger frames show more of the room, which is where false grasps come from.
        areas = np.array([frame.image.size for frame in self._frames], np.float64)
        self._room_probabilities = areas**2 / (areas**2).sum()

    def sample(self, rng: Random) -> Sample:
        if self._rendered and rng.random() < RENDERED_SHARE:
            frame = self._rendered[rng.integers(len(self._rendered))]
            middle = np.array(frame.image.shape[1::-1]) / 2
            return self._crop(rng, frame, _placement(rng, middle, _zoom(rng, RENDERED_ZOOM_RANGE), margin=64))
        draw = rng.random()
        if draw < 0.58:
            frames = self._with_depth if self._with_depth and rng.random() < DEPTH_FRAME_SHARE else self._frames
            frame = frames[rng.integers(len(frames))]
            anchor = frame.rectangles.mean(axis=(0, 1))
        elif draw < 0.68:
            frame = self._frames[rng.choice(len(self._frames), p=self._room_probabilities)]
            anchor = rng.random(2) * frame.image.shape[1::-1]
        else:
            picture, rectangles = self._compose(rng)
            return Sample(_relight(rng, picture), None, rectangles, np.ones(len(rectangles)))
        return self._crop(rng, frame, _placement(rng, anchor, _zoom(rng), margin=30))

    def _crop(self, rng: Random, frame: Frame, affine: Array) -> Sample:
        picture, height_map, draw = None, None, rng.random()
        if frame.height_map and self._uses_depth and draw > COLOUR_ONLY_SHARE:
            height_map = frame.height_map.sample(rng, affine @ _to_image(frame.height_map, frame.image), SIDE)
        if height_map is None or draw < 1 - DEPTH_ONLY_SHARE:
            picture = _relight(rng, _warp(frame.image, affine, cv2.BORDER_REPLICATE))
        return Sample(picture, height_map, transform(frame.rectangles, affine), frame.qualities)

    def _any_cutout(self, rng: Random) -> Cutout:
        if self._cutouts and rng.random() < 0.7:
            return self._cutouts[rng.integers(len(self._cutouts))]
        return random_block(rng)

    def _compose(self, rng: Random) -> tuple[Array, Array]:
        """Up to three objects that do not touch, on a made-up table."""
        picture = random_table(rng, SIDE)
        taken = np.zeros((SIDE, SIDE), bool)
        rectangles = [NO_RECTANGLES]
        for _ in range(rng.choice(4, p=[0.06, 0.34, 0.3, 0.3])):
            cutout = self._any_cutout(rng)
            affine = _placement(rng, cutout.rectangles.mean(axis=(0, 1)), _zoom(rng), margin=14)
            layer = _warp(cutout.image, affine, cv2.BORDER_CONSTANT)
            colour, coverage = layer[..., :3], layer[..., 3:]
            covered = coverage[..., 0] > 0.5
            if not covered.any() or (covered & taken).any():
                continue
            if rng.random() < 0.2:
                # Cornell's objects are nearly all darker than their table; real ones need not be.
                colour = 1 - colour
            if np.abs(colour[covered] - picture[covered]).max(axis=1).mean() < 0.07:
                continue
            picture = picture * (1 - _warp(cutout.shadow, affine, cv2.BORDER_CONSTANT))[..., None]
            picture += coverage * (colour - picture)
            taken |= cv2.dilate(covered.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
            rectangles.append(transform(cutout.rectangles, affine))
        return picture, np.concatenate(rectangles)

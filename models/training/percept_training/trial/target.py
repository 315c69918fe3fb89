"""The target that `percept calibrate target` prints, as a camera sees the sheet."""

import re

import cv2
import numpy as np

from percept_training.arrays import Array, Random
from percept_training.textures import smooth_noise

PIXELS_PER_MM = 5
INK, PAPER, TABLE = 0.08, 0.85, 0.4


class Target:
    def __init__(self, svg: str) -> None:
        box = re.search('viewBox="(.*?)"', svg)
        assert box is not None
        self._corner, size = np.array(box[1].split(), float).reshape(2, 2)
        self._sheet = np.full(np.round(size[::-1] * PIXELS_PER_MM).astype(int), PAPER, np.float32)
        for x, y, side in np.array(re.findall(r"M(\S+?) (\S+?)h(\S+?)v", svg), float):
            (left, top), (right, bottom) = np.round(
                ([[x, y], [x + side, y + side]] - self._corner) * PIXELS_PER_MM
            ).astype(int)
            self._sheet[top:bottom, left:right] = INK
        self._sheet[:] = cv2.GaussianBlur(self._sheet, (0, 0), 0.35 * PIXELS_PER_MM)

    def photograph(self, rng: Random, rotation: Array, position: Array, rays: Array) -> Array:
        """Grey, with blur, uneven light and noise. The pose is the target's in the camera."""
        directions, eye = rays @ rotation, -position @ rotation
        millimetres = 1000 * (eye[:2] - directions[..., :2] * eye[2] / directions[..., 2:])
        where = ((millimetres - self._corner) * PIXELS_PER_MM - 0.5).astype(np.float32)
        picture = cv2.remap(self._sheet, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderValue=(TABLE,))
        light = rng.uniform(0.6, 1.05) * (1 + 0.08 * cv2.resize(smooth_noise(rng, 32, 3, 3), picture.shape[::-1]))
        picture = cv2.GaussianBlur(picture * light, (0, 0), rng.uniform(0.5, 0.9)) + rng.normal(0, 0.012, picture.shape)
        return np.asarray(255 * np.clip(picture, 0, 1), np.uint8)

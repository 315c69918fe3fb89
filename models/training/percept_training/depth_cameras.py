"""The faults of industrial, stereo and structured-light depth cameras, at any resolution."""

from dataclasses import dataclass

import cv2
import numpy as np

from percept_training import meshes
from percept_training.arrays import Array, Random


@dataclass(frozen=True)
class DepthCamera:
    """Errors in depth are standard deviations in metres at the median range, and grow with its square."""

    width: int
    height: int
    focal: float
    baseline: float  # metres to the projector or the second camera, which casts shadows
    min_incidence: float  # the cosine below which a surface gives no depth
    white: float
    ripple: float = 0
    ripple_pixels: float = 8
    warp: float = 0  # over a quarter of the frame
    step: float = 0  # between the depths that it can report
    blur: float = 0  # pixels over which edges are rounded
    max_blurred: float = np.inf  # metres; a higher edge stays sharp
    fattening: int = 0  # pixels by which near things grow
    ragged: float = 0  # pixels by which edges wander
    edge_loss: int = 0  # pixels that are lost on each side of a high edge
    dropout: float = 0  # the share of the frame that is lost in patches
    misalignment: tuple[float, float] = (0, 0)  # pixels between depth and colour

    def rays(self) -> Array:
        v, u = np.indices((self.height, self.width), np.float32)
        return np.dstack([(u - u.mean()) / self.focal, (v - v.mean()) / self.focal, np.ones_like(u)])

    def _noise(self, rng: Random, pixels: float) -> Array:
        """Of unit deviation, and as smooth as white noise that is blurred by this many pixels."""
        size = (int(self.height / (2.5 * pixels)) + 2, int(self.width / (2.5 * pixels)) + 2)
        coarse = rng.standard_normal(size, dtype=np.float32)
        return np.asarray(1.15 * cv2.resize(coarse, (self.width, self.height), interpolation=cv2.INTER_CUBIC))

    def _displaced(self, rng: Random, depth: Array) -> Array:
        grid = np.indices(depth.shape, np.float32)
        v: Array = grid[0]
        u: Array = grid[1]
        u += self.misalignment[0] + self.ragged * self._noise(rng, 1.5)
        v += self.misalignment[1] + self.ragged * self._noise(rng, 1.5)
        return cv2.remap(depth, u, v, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

    def measure(self, rng: Random, caster: meshes.Caster, rays: Array, depth: Array, incidence: Array) -> Array:
        """From the true depth to the measured one, in metres, with 0 at a hole."""
        z: Array = np.minimum(depth, 20).astype(np.float32)
        projector = np.array([self.baseline, 0, 0], np.float32)
        lit = caster.cast(projector, rays[::2, ::2] * z[::2, ::2, None] - projector).distance > 0.995
        seen = (cv2.resize(lit.astype(np.float32), z.shape[::-1]) > 0.3) & np.isfinite(depth)
        seen &= incidence > self.min_incidence * (1 + 0.2 * self._noise(rng, 2))
        if self.dropout:
            patches = self._noise(rng, 5) + 0.4 * self._noise(rng, 1.5)
            seen &= patches > np.quantile(patches[::4, ::4], self.dropout)
        if self.edge_loss:
            jumps = cv2.morphologyEx(z, cv2.MORPH_GRADIENT, np.ones((2 * self.edge_loss + 1,) * 2, np.uint8))
            seen &= (jumps < 0.03 + 0.004 * self.edge_loss) | (self._noise(rng, 6) > 0.7)
        if self.fattening:
            z = cv2.erode(z, np.ones((2 * self.fattening + 1,) * 2, np.uint8))
        if self.ragged:
            z = cv2.medianBlur(z, 5)
        if self.blur:
            smooth = cv2.GaussianBlur(z, (0, 0), self.blur)
            z = np.where(np.abs(smooth - z) < self.max_blurred / 2, smooth, z)
        z = self._displaced(rng, z * seen)
        typical, seen = float(np.median(z[z > 0])) if z.any() else 1.0, z > 0
        error = self.white * rng.standard_normal(z.shape, dtype=np.float32)
        error += self.ripple * self._noise(rng, self.ripple_pixels) + self.warp * self._noise(rng, self.width / 10)
        disparity = typical**2 / np.maximum(z, 0.01) + error
        if self.step:
            disparity = self.step * np.round(disparity / self.step)
        return np.where(seen, typical**2 / np.maximum(disparity, 0.01), 0)


INDUSTRIAL = DepthCamera(1944, 1200, 2250, baseline=0.2, min_incidence=0.2, white=0.00015, dropout=0.02)
STEREO = DepthCamera(
    1280,
    720,
    900,
    baseline=0.05,
    min_incidence=0.12,
    white=0.0003,
    ripple=0.001,
    warp=0.0007,
    blur=2.5,
    fattening=1,
    ragged=0.7,
    dropout=0.01,
)


def random_camera(rng: Random, width: int, height: int, focal: float, distance: float, stereo: float) -> DepthCamera:
    """One of the three kinds, with faults that suit this range in metres. `stereo` is that kind's probability."""
    uniform, kind = rng.uniform, rng.random()
    du, dv = rng.normal(0, rng.choice([0, 0.8, 2]), 2) * focal / 600
    if kind < 0.15:
        return DepthCamera(
            width, height, focal, uniform(0, 0.25), uniform(0, 0.3), uniform(0, 4e-4), dropout=rng.choice([0, 0.05])
        )
    if kind < 0.15 + stereo:
        return DepthCamera(
            width,
            height,
            focal,
            baseline=uniform(-0.05, 0.05),
            min_incidence=uniform(-0.1, 0.2),
            white=uniform(1e-4, 6e-4),
            ripple=distance * uniform(6e-4, 5e-3),
            ripple_pixels=uniform(4, 15),
            warp=distance * uniform(0, 5e-3),
            blur=uniform(1.5, 6.5),
            max_blurred=rng.choice([0.03, 0.1, np.inf]),
            fattening=int(rng.choice([0, 0, 1, 2])),
            ragged=rng.choice([0, 0.7, 1.3]),
            dropout=rng.choice([0, 0, 0.02, 0.08]),
            misalignment=(du, dv),
        )
    step = uniform(0.0015, 0.0032) * distance**2
    return DepthCamera(
        width,
        height,
        focal,
        baseline=rng.choice([-1, 1]) * uniform(0.02, 0.08),
        min_incidence=uniform(0.1, 0.35),
        white=step * uniform(0, 0.2),
        ripple=step * uniform(0.3, 0.8) + uniform(0, 5e-4),
        ripple_pixels=uniform(1.2, 5) * focal / 575,
        warp=distance * uniform(0, 4e-3),
        step=step,
        blur=uniform(0.5, 2.5) * focal / 575,
        max_blurred=uniform(0.008, 0.025),
        fattening=int(rng.choice([0, 0, 1, 2])),
        ragged=uniform(0.5, 1.3) * focal / 575,
        edge_loss=int(rng.choice([0, 0, 1, 2]) * focal / 530),
        dropout=rng.choice([0, 0, 0, 0.02, 0.08]),
        misalignment=(du, dv),
    )

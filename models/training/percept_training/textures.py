"""Procedural surfaces for tables and painted objects: float32 RGB in 0..1."""

import cv2
import numpy as np

from percept_training.arrays import Array, Random


def random_colour(rng: Random) -> Array:
    """Mostly muted, as real tables and objects are, but reaching every hue."""
    saturation = rng.random() ** 1.5
    colour: Array = (1 - saturation) * rng.uniform(0.04, 1) + saturation * rng.random(3)
    return colour.astype(np.float32)


def smooth_noise(rng: Random, side: int, cells_u: int, cells_v: int) -> Array:
    """A side x side field of roughly unit deviation, with the given number of bumps each way."""
    coarse = rng.standard_normal((cells_v, cells_u), dtype=np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def random_axes(rng: Random, side: int) -> tuple[Array, Array]:
    """Pixel coordinates along and across a random direction, about a random origin."""
    angle = rng.uniform(0, np.pi)
    u = np.arange(side, dtype=np.float32)[None, :] - float(rng.uniform(0, side))
    v = np.arange(side, dtype=np.float32)[:, None] - float(rng.uniform(0, side))
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return u * cos + v * sin, v * cos - u * sin


def _marks(rng: Random, side: int, kind: str) -> Array:
    canvas = np.zeros((side, side), np.float32)
    for start in rng.integers(side, size=(rng.integers(20, 120), 2)):
        end = start + (rng.normal(0, side / 8, 2).astype(int) if kind == "scratches" else 0)
        width = 1 if kind == "scratches" else int(rng.integers(2, 12))
        cv2.line(canvas, start.tolist(), end.tolist(), (rng.normal(0, 1.5),), width)
    return canvas


def pattern(rng: Random, side: int, kind: str) -> Array:
    """One channel, mostly within -2..2."""
    if kind in ("dots", "scratches"):
        return _marks(rng, side, kind)
    if kind == "blotches":
        return np.clip(5 * (smooth_noise(rng, side, 9, 9) + 0.4 * smooth_noise(rng, side, 40, 40) - 0.5), -0.5, 1.5)
    if kind == "plain":
        return smooth_noise(rng, side, 3, 3)
    if kind == "speckle":
        cells = int(rng.integers(side // 8, side))
        return smooth_noise(rng, side, cells, cells) + 0.5 * smooth_noise(rng, side, 6, 6)
    along, across = random_axes(rng, side)
    if kind == "grain":
        streaks = rng.standard_normal((64, 64), dtype=np.float32)
        spacing = float(rng.uniform(1.2, 6))
        wobble = smooth_noise(rng, side, 4, 4)
        return cv2.remap(streaks, along / 50, across / spacing + wobble, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    frequency = float(rng.uniform(0.1, 1.2))
    waves = np.sin(along * frequency)
    if kind == "checks":
        waves = waves * np.sin(across * frequency)
    crisp: Array = np.clip(4 * waves, -1, 1)
    return crisp


def random_surface(rng: Random, side: int) -> Array:
    """One material: a colour, modulated by speckle, grain, stripes or checks."""
    contrast = 0.16 * rng.random() ** 1.5
    colour = random_colour(rng)
    tint = (contrast * (0.3 + colour) * rng.uniform(0.8, 1.2, 3)).astype(np.float32)
    kind = rng.choice(["plain", "speckle", "grain", "stripes", "checks"], p=[0.35, 0.25, 0.25, 0.08, 0.07])
    surface: Array = np.clip(colour + pattern(rng, side, kind)[..., None] * tint, 0, 1)
    return surface


def random_table(rng: Random, side: int) -> Array:
    """A surface that sometimes ends at a straight edge or a corner, which is nothing to grasp."""
    table = random_surface(rng, side)
    if rng.random() < 0.25:
        along, across = random_axes(rng, side)
        inside = np.minimum(along, across) if rng.random() < 0.3 else along
        beyond = np.clip(inside, 0, 1)[..., None]
        table = table + beyond * (random_surface(rng, side) - table)
    return table


def printed_colours(rng: Random, owner: Array, table: int) -> Array:
    """Plain or printed things, on a table that may be printed too."""
    side = max(owner.shape)
    inks = [pattern(rng, side, kind) for kind in rng.choice(["blotches", "dots", "stripes", "speckle"], 2)]
    picture = random_table(rng, side)[: owner.shape[0], : owner.shape[1]].copy()
    for index in np.unique(owner):
        v, u = np.nonzero(owner == index)
        if index != table:
            picture[v, u] = random_colour(rng)
        if rng.random() < (0.1 if index == table else 0.45):
            picture[v, u] += np.clip(inks[rng.integers(2)][v, u, None], 0, 1) * (random_colour(rng) - picture[v, u])
    return picture

"""What objects and furniture look like: paint, two-tone bands, packaging, keys, and photographs."""

import string

import cv2
import numpy as np

from percept_training import textures
from percept_training.arrays import Array, Random

TILE = 96  # pixels
TILES_ACROSS = 48
PLAIN_TILES = TILES_ACROSS**2 // 2  # the rest carry print
SURFACE_SIDE = 384
SURFACES = 600


def _paint(rng: Random) -> Array:
    """Black, white and strong colours are all common on products."""
    kind = rng.random()
    if kind < 0.3:
        return np.asarray(rng.choice([0.1, 0.85]) + rng.uniform(-0.06, 0.1) + rng.normal(0, 0.01, 3), np.float32)
    if kind < 0.6:
        return np.asarray(rng.permutation(rng.uniform([0.5, 0.05, 0.02], [1, 0.8, 0.25])), np.float32)
    return textures.random_colour(rng)


def _photograph(rng: Random, photographs: list[Array], width: int, height: int) -> Array:
    """Part of one; a grey one is given colours."""
    picture = photographs[rng.integers(len(photographs))]
    side = int(min(picture.shape[:2]) * rng.uniform(0.3, 1))
    v, u = (rng.integers(extent - side + 1) for extent in picture.shape[:2])
    part: Array = cv2.resize(picture[v : v + side, u : u + side], (width, height), interpolation=cv2.INTER_AREA)
    if part.ndim == 3:
        return np.ascontiguousarray(part[..., rng.permutation(3)] / np.float32(255))
    stops = np.array([_paint(rng) for _ in range(rng.integers(2, 6))])
    return np.asarray(cv2.resize(stops, (3, 256))[part])


def _print_on(rng: Random, tile: Array, photographs: list[Array]) -> None:
    side = len(tile)
    for _ in range(rng.integers(2, 9)):
        (u0, u1), (v0, v1) = np.sort(rng.integers(-side // 4, side + side // 4, (2, 2)).clip(0, side - 2)) + np.array(
            [0, 2]
        )
        ink, kind = _paint(rng).tolist(), rng.random()
        if kind < 0.22:
            tile[v0:v1, u0:u1] = _photograph(rng, photographs, u1 - u0, v1 - v0)
        elif kind < 0.42:
            tile[v0:v1, u0:u1] = ink
        elif kind < 0.54:
            cv2.ellipse(tile, ((u0 + u1) // 2, (v0 + v1) // 2), ((u1 - u0) // 2, (v1 - v0) // 3), 0, 0, 360, ink, -1)
        else:
            size, mask = 0.2 * 5 ** rng.random(), np.zeros((side, side), np.uint8)
            for line in range(1 if size > 0.45 else rng.integers(1, 7)):
                word = "".join(rng.choice(list(string.ascii_letters), rng.integers(4, 14)))
                origin = (int(u0) // 2, int(v0 + 30 * size * (line + 1)))
                cv2.putText(mask, word, origin, int(rng.integers(5)), size, (255,), 1 + int(2.5 * size), cv2.LINE_AA)
            tile += mask[..., None] / np.float32(255) * (np.float32(ink) - tile)


def _plain_tile(rng: Random) -> Array:
    tile = np.full((TILE, TILE, 3), _paint(rng), np.float32)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        tile[:, : int(TILE * rng.uniform(0.08, 0.6))] = _paint(rng)
        tile = tile[:, ::-1].copy()
    kind = rng.choice(["plain", "speckle", "grain", "blotches"])
    return np.asarray(tile * (1 + float(0.12 * rng.random() ** 2) * textures.pattern(rng, TILE, kind)[..., None]))


def _printed_tile(rng: Random, photographs: list[Array]) -> Array:
    tile = _photograph(rng, photographs, TILE, TILE) if rng.random() < 0.3 else _plain_tile(rng)
    if rng.random() < 0.07:
        keys = np.outer(*(np.arange(TILE) % rng.integers(5, 16) > 1 for _ in range(2)))
        tile[6:-6, 4:-4][keys[6:-6, 4:-4]] = _paint(rng)
        return tile
    _print_on(rng, tile, photographs)
    return np.rot90(tile, int(rng.integers(4)))


def _surface(rng: Random, photographs: list[Array]) -> Array:
    kind = rng.random()
    if kind < 0.1:
        return _photograph(rng, photographs, SURFACE_SIDE, SURFACE_SIDE)
    if kind < 0.3:
        wood = rng.uniform(0.4, 0.95) * np.array([1, 0.8, 0.55]) ** rng.uniform(0.4, 1.6)
        return np.asarray(
            wood * (1 + rng.uniform(0.02, 0.12) * textures.pattern(rng, SURFACE_SIDE, "grain")[..., None])
        )
    surface = textures.random_surface(rng, SURFACE_SIDE)
    marks = textures.pattern(rng, SURFACE_SIDE, rng.choice(["scratches", "dots", "blotches"]))[..., None]
    return np.asarray(surface + (kind < 0.55) * rng.uniform(0, 0.15) * marks)


def _bytes(colours: Array) -> Array:
    return np.asarray((255 * np.clip(colours, 0, 1)).astype(np.uint8))


class Materials:
    def __init__(self, rng: Random, photographs: list[Array]) -> None:
        tiles = [
            _bytes(_plain_tile(rng) if index < PLAIN_TILES else _printed_tile(rng, photographs))
            for index in range(TILES_ACROSS**2)
        ]
        self.atlas = np.vstack([np.hstack(row) for row in np.reshape(tiles, (TILES_ACROSS, -1, TILE, TILE, 3))])
        self.surfaces: list[Array] = [_bytes(_surface(rng, photographs)) for _ in range(SURFACES)]
        self.photographs = photographs

    def furniture(self, rng: Random, role: str) -> Array:
        """Beyond the table there is often a whole room, and a tote is mostly of one colour."""
        if role == "room" and rng.random() < 0.45:
            return _bytes(_photograph(rng, self.photographs, 256, 256))
        if role == "container" and rng.random() < 0.7:
            return _bytes(_paint(rng) * (1 + 0.03 * textures.smooth_noise(rng, 32, 6, 6)[..., None]))
        surface = self.surfaces[int(rng.integers(SURFACES))].copy()
        if rng.random() < 0.15:  # the seam between two boards
            surface[:, : rng.integers(1, 3)] //= 2
        return surface


def random_tiles(rng: Random, printed: float) -> Array:
    """One for each of an object's six sides."""
    if rng.random() > printed:
        return np.full(6, rng.integers(PLAIN_TILES))
    own, others = rng.integers(PLAIN_TILES, 2 * PLAIN_TILES), rng.integers(2 * PLAIN_TILES, size=6)
    return np.where(rng.random(6) < rng.choice([0, 0.3, 0.8]), others, own)


def atlas_coordinates(tiles: Array, uv: Array) -> Array:
    """Of (n, 3, 2) corners, for a tile each."""
    origins = TILE * np.column_stack([tiles % TILES_ACROSS, tiles // TILES_ACROSS])
    return np.asarray(origins[:, None] + 1 + (TILE - 3) * uv, np.float32)

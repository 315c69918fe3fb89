"""Finds the grasps from above that true geometry allows, and how good each is.

A strip of a height map is laid across each of many spots at every angle. The fingers go into the first gaps that are
wide enough. A grasp is good where both sides face the jaws squarely, near the centre of mass, with room to spare.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from percept_training import meshes
from percept_training.arrays import Array

# Metres.
CELL, HALF_EXTENT = 0.0015, 0.3
SPOT_CELLS = 6
MAX_SPOTS = 1500  # OpenCV remaps at most 32,767 rows
STRIP_ROWS = np.array([-0.012, -0.008, -0.004, 0, 0.004, 0.008, 0.012])  # the outer two are beside the fingers
CLEARANCE, MAX_DEPTH, FINGER_LENGTH, MAX_WIDTH = 0.002, 0.035, 0.05, 0.09
SLOT, ROOMY_SLOT = 10, 16  # cells
HALF_STRIP = 50  # cells
ANGLES = np.arange(18) * np.pi / 18
MIN_QUALITY = 0.12


@dataclass(frozen=True)
class Grasps:
    tops: Array  # (n, 3): the object's surface, midway between the contacts
    angles: Array  # of the closing direction
    widths: Array
    qualities: Array  # 0 to 1


class TopView:
    def __init__(self, solids: list[Array]) -> None:
        self.axis = np.arange(-HALF_EXTENT, HALF_EXTENT, CELL)
        x, y = np.meshgrid(self.axis, self.axis)
        hits = meshes.Caster(np.concatenate(solids)).cast(np.dstack([x, y, np.ones(x.shape)]), np.array([0, 0, -1]))
        self.heights = np.maximum(1 - hits.distance, 0)
        self.owner = np.repeat(np.arange(len(solids) + 1, dtype=np.uint8), [*map(len, solids), 1])[hits.triangle]

    def strips(self, spots: Array, angles: Array) -> tuple[Array, Array]:
        """Heights and owners, each (strips, rows, cells)."""
        along, across = np.arange(-HALF_STRIP, HALF_STRIP + 1, dtype=np.float32), (STRIP_ROWS / CELL)[:, None]
        cos, sin = (way(angles).astype(np.float32)[:, None, None] for way in (np.cos, np.sin))
        u = along * cos + np.float32(spots[:, 0, None, None] - across * sin)
        v = along * sin + np.float32(spots[:, 1, None, None] + across * cos)
        heights, owner = (
            cv2.remap(picture, u.reshape(len(u), -1), v.reshape(len(v), -1), cv2.INTER_NEAREST).reshape(u.shape)
            for picture in (self.heights, self.owner)
        )
        return heights, owner


def _spots(top_view: TopView, index: int) -> Array:
    """The solid's highest cell in each square of a grid, which finds rims too. As (u, v)."""
    cells = np.argwhere((top_view.owner == index) & (top_view.heights > 2 * CLEARANCE))
    middling = np.abs(cells % SPOT_CELLS - SPOT_CELLS / 2).sum(axis=1)
    cells = cells[np.argsort(1e-4 * middling - top_view.heights[tuple(cells.T)])]
    return cells[np.unique(cells // SPOT_CELLS @ [1000, 1], return_index=True)[1], ::-1]


def _first_slot(blocked: Array) -> tuple[Array, Array, Array]:
    """Outwards from index 0: where a finger first fits, whether it does, and the free cells from there on."""
    total = np.cumsum(np.pad(blocked, ((0, 0), (1, 0))), axis=1)
    fits = total[:, SLOT:] == total[:, :-SLOT]
    start = fits.argmax(axis=1)
    later = blocked & (np.arange(blocked.shape[1]) >= start[:, None])
    return start, fits.any(axis=1), np.where(later.any(axis=1), later.argmax(axis=1) - start, ROOMY_SLOT)


def _sides(solid: Array) -> tuple[Array, Array]:
    """The first and the last cell that is set, along the last axis."""
    return solid.argmax(axis=-1), solid.shape[-1] - 1 - solid[..., ::-1].argmax(axis=-1)


def _grip(heights: Array, held: Array, tips: Array, depths: Array) -> tuple[Array, Array, Array]:
    """The quality of the contacts alone, and the cells of the two sides."""
    solid = (held & (heights > tips[:, None, None]))[:, 1:-1]
    low, high = _sides(solid)
    span = (STRIP_ROWS[-2] - STRIP_ROWS[1]) / CELL
    slopes = [np.arctan((side[:, -1] - side[:, 0]) / span) for side in (low, high)]
    squareness = np.exp(-(slopes[0] ** 2 + slopes[1] ** 2) / (2 * np.radians(16) ** 2)) * solid.max(axis=2).min(axis=1)
    first, last = _sides(solid.max(axis=1))
    rise = np.minimum(depths / 3, 0.008)
    above = _sides((held & (heights > (tips + rise)[:, None, None]))[:, 1:-1].max(axis=1))
    taper = (last - first - (above[1] - above[0]) - 1) * CELL / 2 / np.maximum(rise, 0.004)
    return squareness * np.interp(taper, [0.3, 0.9], [1, 0.25]), first, last


def _distinct(places: Array, qualities: Array) -> Array:
    """The indices of those that beat the angles beside them, one to a spot and an angle."""
    table = qualities.reshape(-1, len(ANGLES))
    peaks = (table > MIN_QUALITY) & (table >= np.roll(table, 1, axis=1)) & (table >= np.roll(table, -1, axis=1))
    best_first = np.flatnonzero(peaks)[np.argsort(-table[peaks])]
    keys = np.round(places[best_first] / (SPOT_CELLS * CELL)) @ [1e6, 1e3] + best_first % len(ANGLES)
    return best_first[np.unique(keys, return_index=True)[1]]


def find_grasps(top_view: TopView, index: int, centre_of_mass: Array) -> Grasps:
    spots = _spots(top_view, index)[:MAX_SPOTS]
    spots, angles = np.repeat(spots, len(ANGLES), axis=0), np.tile(ANGLES, len(spots))
    if not len(spots):
        return Grasps(np.zeros((0, 3)), angles, angles, angles)
    heights, owner = top_view.strips(spots, angles)
    profile, rows = heights.max(axis=1), np.arange(len(spots))
    tops = profile[:, HALF_STRIP - 3 : HALF_STRIP + 4].max(axis=1)
    tips = np.maximum(np.maximum(tops / 4, CLEARANCE), tops - MAX_DEPTH)
    blocked = profile > np.maximum(tips - CLEARANCE, 0.001)[:, None]
    (left, left_fits, left_room), (right, right_fits, right_room) = (
        _first_slot(half) for half in (blocked[:, HALF_STRIP::-1], blocked[:, HALF_STRIP:])
    )
    along = np.arange(-HALF_STRIP, HALF_STRIP + 1)
    between = ((along > -left[:, None]) & (along < right[:, None]))[:, None]
    grip, first, last = _grip(heights, between & (owner == index), tips, tops - tips)
    widths, middle = (last - first + 1) * CELL, (first + last) / 2 - HALF_STRIP
    middle_top = heights[rows, len(STRIP_ROWS) // 2, np.round(middle).astype(int) + HALF_STRIP]
    possible = left_fits & right_fits & (widths < MAX_WIDTH) & (middle_top > tips) & (np.abs(middle) < SPOT_CELLS)
    possible &= ~(between & (owner != index) & (heights > tips[:, None, None])).any(axis=(1, 2))
    possible &= profile[:, 12:-12].max(axis=1) < tips + FINGER_LENGTH - CLEARANCE
    places = (spots + middle[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])) * CELL - HALF_EXTENT
    lever = np.linalg.norm(places - centre_of_mass[:2], axis=1)
    qualities = (
        possible
        * grip
        * (0.35 + 0.65 * np.exp(-((lever / 0.04) ** 2)))
        * np.interp(np.minimum(left_room, right_room), [SLOT, ROOMY_SLOT], [0.5, 1])
        * np.interp(tops - tips, [0.002, 0.012], [0.55, 1])
        * np.interp(widths, [0.055, MAX_WIDTH], [1, 0.6])
    )
    kept = _distinct(places, qualities)
    return Grasps(np.column_stack([places, middle_top])[kept], angles[kept], widths[kept], qualities[kept])

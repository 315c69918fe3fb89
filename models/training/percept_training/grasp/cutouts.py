"""Lifts an object and its shadow off a plain table, so that it can be laid on another."""

from dataclasses import dataclass

import cv2
import numpy as np

from percept_training.arrays import Array
from percept_training.grasp.cornell import Frame

WINDOW_MARGIN = 70  # pixels around the rectangles, in which the whole object must lie


@dataclass(frozen=True)
class Cutout:
    image: Array  # uint8 RGBA, where A is the object's coverage
    shadow: Array  # uint8, the share of the table's light that is lost
    rectangles: Array


def _fit_table(window: Array) -> Array:
    """The table's colour at each pixel: a quadratic, refitted to its inliers."""
    v, u = np.mgrid[-1 : 1 : window.shape[0] * 1j, -1 : 1 : window.shape[1] * 1j]
    basis = np.stack([np.ones_like(u), u, v, u * u, u * v, v * v], axis=-1)
    terms, colours = basis[::4, ::4].reshape(-1, 6), window[::4, ::4].reshape(-1, 3)
    error = np.abs(colours - np.median(colours, axis=0)).sum(axis=1)
    for _ in range(4):
        inliers = error <= np.quantile(error, 0.55)
        weights = np.linalg.lstsq(terms[inliers], colours[inliers], rcond=None)[0]
        error = np.abs(colours - terms @ weights).sum(axis=1)
    table: Array = np.maximum(basis @ weights, 1).astype(np.float32)
    return table


def _object_mask(ratio: Array, centres: Array) -> Array:
    """Regions under a grasp that are too dark, too coloured or too sharp to be a shadow."""
    light = ratio.mean(axis=2)
    sharp = np.abs(light - cv2.GaussianBlur(light, (0, 0), 1.5)) > 0.025
    differs = (light < 0.6) | (light > 1.08) | (np.ptp(ratio, axis=2) > 0.13) | (sharp & (light < 0.85))
    closed = cv2.morphologyEx(differs.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    _, gaps, stats, _ = cv2.connectedComponentsWithStats(1 - closed, connectivity=4)
    # Small gaps are highlights or white print; large ones are real, like the loops of scissors.
    closed[(stats[:, cv2.CC_STAT_AREA] < 120)[gaps.astype(int)]] = 1
    _, regions = cv2.connectedComponents(closed)
    grasped = np.setdiff1d(regions[centres[:, 1], centres[:, 0]], [0])
    return np.isin(regions, grasped)


def cut_out(frame: Frame) -> Cutout | None:
    """None when the object cannot be told from its table, as with white on white."""
    corners = frame.rectangles.reshape(-1, 2)
    low = np.maximum(corners.min(axis=0) - WINDOW_MARGIN, 0).astype(int)
    high = (corners.max(axis=0) + WINDOW_MARGIN).astype(int)
    window = frame.image[low[1] : high[1], low[0] : high[0]]
    rectangles = (frame.rectangles - low).astype(np.float32)
    centres = rectangles.mean(axis=1).round().astype(int)
    if (centres < 0).any() or (centres >= window.shape[1::-1]).any():
        return None
    ratio = window.astype(np.float32) / _fit_table(window.astype(np.float32))
    mask = _object_mask(ratio, centres)
    reaches_border = mask[[0, -1]].any() or mask[:, [0, -1]].any()
    if reaches_border or mask[centres[:, 1], centres[:, 0]].mean() < 0.8:
        return None
    # The outermost pixels are mixed with the table and would ring the object on a dark one.
    coverage = np.clip(2.2 * cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.0) - 1.1, 0, 1)
    distance = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)
    shadow = np.clip(1 - ratio.mean(axis=2), 0, 1) * np.clip(1.5 - distance / 20, 0, 1)
    return Cutout(np.dstack([window, 255 * coverage]).astype(np.uint8), (255 * shadow).astype(np.uint8), rectangles)

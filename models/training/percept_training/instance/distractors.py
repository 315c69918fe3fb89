"""Things that look like objects and are background: print on tables and walls, and clutter beyond the table."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from percept_training.arrays import Array, Random
from percept_training.instance.frames import UNLABELLED, Frame
from percept_training.instance.inputs import dominant_plane

BEYOND = 0.8  # of the inverse depth of the table's plane, and of the farthest object


def _mark(rng: Random, image: Array) -> None:
    """Lettering, a scribble, or a marker tag."""
    spot, kind = rng.integers(image.shape[1::-1]), rng.random()
    ink = (rng.integers(256, size=3) if rng.random() < 0.5 else np.full(3, rng.choice([20, 235]))).tolist()
    if kind < 0.45:
        word = "".join(map(chr, rng.integers(48, 123, rng.integers(3, 10))))
        size = rng.uniform(0.25, 0.8)
        cv2.putText(image, word, spot.tolist(), int(rng.integers(5)), size, ink, 1 + int(2 * size), cv2.LINE_AA)
    elif kind < 0.8:
        path = spot + np.cumsum(rng.normal(0, 6, (rng.integers(4, 25), 2)), axis=0)
        cv2.polylines(image, [path.astype(np.int32)], False, ink, 1, cv2.LINE_AA)
    else:
        axes = rng.uniform(2, 5) * (np.eye(2) + rng.normal(0, 0.25, (2, 2)))
        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        cv2.fillConvexPoly(image, (spot + 6 * square @ axes).astype(np.int32), (25, 25, 25), cv2.LINE_AA)
        for cell in rng.integers(1, 5, (7, 2)):
            cv2.fillConvexPoly(image, (spot + (cell + square) @ axes).astype(np.int32), (230, 230, 230))


def with_print(rng: Random, frame: Frame) -> Frame:
    """Only depth shows that it is flat, so it goes only where there are readings."""
    marked = frame.image.copy()
    for _ in range(rng.integers(2, 9)):
        _mark(rng, marked)
    flat = (frame.instances == 0) & (frame.inverse_depth > 0)
    return replace(
        frame, image=cv2.copyTo(cv2.GaussianBlur(marked, (3, 3), 0.5), flat.view(np.uint8), frame.image.copy())
    )


def with_far_clutter(rng: Random, frame: Frame, other_view: Callable[[], Frame]) -> Frame:
    """Shows another frame, of the same size, in place of the floor that lies well below the table."""
    on_objects = frame.inverse_depth[
        (frame.instances > 0) & (frame.instances != UNLABELLED) & (frame.inverse_depth > 0)
    ]
    if not on_objects.size:
        return frame
    limit = BEYOND * np.minimum(dominant_plane(frame.inverse_depth), float(np.quantile(on_objects[::7], 0.01)))
    far = (frame.instances == 0) & (frame.inverse_depth > 0) & (frame.inverse_depth < limit)
    if far.mean() < 0.02:
        return frame
    other = other_view()
    factor = float(limit[far].mean() * rng.uniform(0.6, 1) / max(other.inverse_depth.max(), 1e-6))
    image = cv2.copyTo(
        cv2.convertScaleAbs(other.image, alpha=rng.uniform(0.5, 1)), far.view(np.uint8), frame.image.copy()
    )
    return replace(frame, image=image, inverse_depth=np.where(far, other.inverse_depth * factor, frame.inverse_depth))

"""The tf tree of a whole recording, which gives one frame's pose in another at any time."""

import bisect
import itertools
from typing import Any

import numpy as np

from .geometry import Floats, matrix_of
from .ros import numbers_from

MAX_GAP_NS = 10**9  # between two transforms, beyond which the way from one to the other is not known
STATIC = -1

Sample = tuple[int, str, tuple[float, ...]]  # the time, the parent, and x, y, z, qx, qy, qz, qw


class TransformTree:
    def __init__(self) -> None:
        self._samples: dict[str, list[Sample]] = {}

    def add(self, parent: str, child: str, time: int, pose: Any) -> None:
        """`pose` is a geometry_msgs Pose or Transform, and `time` is in nanoseconds or STATIC."""
        sample = (time, parent.lstrip("/"), numbers_from(pose))
        if time == STATIC:
            self._samples[child.lstrip("/")] = [sample]
        else:
            bisect.insort(self._samples.setdefault(child.lstrip("/"), []), sample)

    def remove(self, child: str) -> None:
        self._samples.pop(child.lstrip("/"), None)

    def ancestors(self, frame: str) -> list[str]:
        """The frame itself, its parent, and so on to the root."""
        chain = [frame]
        while chain[-1] in self._samples and (parent := self._samples[chain[-1]][0][1]) not in chain:
            chain.append(parent)
        return chain

    def lookup(self, target: str, source: str, time: int) -> Floats | None:
        """The pose of `source` in `target`, or None if nothing was recorded on both sides of that time."""
        up, down = self.ancestors(source), self.ancestors(target)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            return None
        poses = []
        for chain in (down, up):
            pose = np.eye(4)
            for child, parent in itertools.pairwise(chain[: chain.index(common) + 1]):
                if (step := self._step(parent, child, time)) is None:
                    return None
                pose = step @ pose
            poses.append(pose)
        return np.asarray(np.linalg.solve(*poses), float)

    def _step(self, parent: str, child: str, time: int) -> Floats | None:
        samples = self._samples[child]
        index = 0 if samples[0][0] == STATIC else bisect.bisect_left(samples, time, key=lambda sample: sample[0])
        if index == len(samples):
            return None
        after = samples[index]
        before = after if after[0] in (time, STATIC) else samples[index - 1] if index else None
        if before is None or after[0] - before[0] > MAX_GAP_NS or not before[1] == after[1] == parent:
            return None
        share = (time - before[0]) / (after[0] - before[0]) if after is not before else 0
        start, end = np.array(before[2]), np.array(after[2])
        cosine = start[3:] @ end[3:]
        if not np.isfinite([start, end]).all() or not np.allclose(
            np.linalg.norm([start[3:], end[3:]], axis=1), 1, 0.005
        ):
            return None  # as a tracker that is lost sends
        # Spherical interpolation, the short way round. sinc keeps it defined where there is no rotation.
        angle = np.arccos(min(abs(cosine), 1)) / np.pi
        first, second = (part * np.sinc(part * angle) / np.sinc(angle) for part in (1 - share, share))
        turn = first * start[3:] + np.copysign(second, cosine) * end[3:]
        return matrix_of(start[:3] + share * (end[:3] - start[:3]), turn)

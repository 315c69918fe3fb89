"""Rendered scenes, of which a third are within 10 mm of touching."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from percept_training.paths import scenes, sensor
from percept_training.paths.client import Checker

SPARE, TOUCHING = 0.02, 0.01  # metres
# The wanted distances. Three in seven are near touching, since a shut leaf overlaps by more whatever is wanted.
BANDS = ((0.02, 0.07), (-0.009, 0.009), (-0.06, -0.01), (0.02, 0.07), (-0.009, 0.009), (0.01, 0.04), (-0.009, 0.009))


@dataclass(frozen=True)
class Outcome:
    index: int
    kind: str
    truth: float  # the least distance
    is_in_view: bool  # only worked out for a path with room to spare
    shows_gripper: bool
    verdict: str
    reason: str
    distance: float | None


def render(styles: str, seed: int, index: int) -> tuple[str, scenes.Scene, sensor.Measurement, bool]:
    rng = np.random.default_rng([seed, list(scenes.STYLES).index(styles), index])
    kind = scenes.OBSTACLES[index % len(scenes.OBSTACLES)]
    scene = scenes.random_scene(rng, scenes.STYLES[styles], kind, rng.uniform(*BANDS[index % len(BANDS)]))
    seen = sensor.measure(rng, scene)
    return kind, scene, seen, scene.distance >= SPARE and sensor.is_in_view(rng, scene, seen, SPARE)


def run(checker: Checker, styles: str, seed: int, count: int) -> Iterator[Outcome]:
    for index in range(count):
        kind, scene, seen, is_in_view = render(styles, seed, index)
        answer = checker.check(seen.depth, sensor.INTRINSICS, scene.load, scene.path)
        said = (answer[key] for key in ("verdict", "reason", "distance"))
        yield Outcome(index, kind, scene.distance, is_in_view, bool(scene.seen), *said)


def distance_errors(outcomes: list[Outcome]) -> list[float]:
    """Where the truth is within the 0.2 m that answers cover. An answer with no distance counts as 0.2 m."""
    return [abs((0.2 if one.distance is None else one.distance) - one.truth) for one in outcomes if one.truth < 0.2]


def measurable(outcomes: list[Outcome]) -> list[Outcome]:
    return [one for one in outcomes if "dark" not in one.kind and "glass" not in one.kind]


def report(outcomes: list[Outcome]) -> str:
    groups = {
        "collides": [one for one in outcomes if one.truth <= 0],
        "within 10 mm of touching": [one for one in outcomes if abs(one.truth) <= TOUCHING],
        "clears by 10 to 20 mm": [one for one in outcomes if TOUCHING < one.truth < SPARE],
        "20 mm to spare, all in view": [one for one in outcomes if one.is_in_view],
        "  with the gripper in the picture": [one for one in outcomes if one.is_in_view and one.shows_gripper],
        "20 mm to spare, not all in view": [one for one in outcomes if one.truth >= SPARE and not one.is_in_view],
        **{
            f"{kind}, colliding": [one for one in outcomes if one.kind == kind and one.truth <= 0]
            for kind in scenes.OBSTACLES
        },
        "all whose obstacle gives depth": measurable(outcomes),
        "  and overlaps by under 10 mm": [one for one in measurable(outcomes) if one.truth >= -TOUCHING],
        "all": outcomes,
    }
    lines = [f"{'':34}{'scenes':>7}{'clear':>7}{'collision':>10}{'unknown':>8}  median error of distance"]
    for name, group in groups.items():
        clear, collision, unknown = (sum(one.verdict == v for one in group) for v in ("clear", "collision", "unknown"))
        if group:
            error = 1000 * np.median(distance_errors(group) or [np.nan])
            lines.append(f"{name:34}{len(group):7}{clear:7}{collision:10}{unknown:8}  {error:.2f} mm")
    return "\n".join(lines)

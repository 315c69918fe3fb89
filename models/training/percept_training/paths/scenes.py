"""A gripper's way through a door, and something near that way. The cell's z leads through the door, and its y down.

The test styles share no door, gripper, part or path with those for tuning.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from percept_training import meshes
from percept_training.arrays import Array, Random
from percept_training.paths.solids import Path, Solid, Sweep, block, rod


@dataclass(frozen=True)
class Styles:
    doors: tuple[str, ...]
    grippers: tuple[str, ...]
    parts: tuple[str, ...]
    paths: tuple[str, ...]


STYLES = {
    "tuning": Styles(("rectangle",), ("fingers", "wrist"), ("none", "block", "disc"), ("straight", "rolling")),
    "test": Styles(
        ("hexagon", "gable", "trapezoid"),
        ("wide", "cup", "camera"),
        ("none", "angle", "shaft"),
        ("slanting", "dogleg", "arc", "tilting"),
    ),
}
OBSTACLES = (
    "jamb",
    "half-shut leaf",
    "shut leaf",
    "rod",
    "cable",
    "dark leaf",
    "glass leaf",
    "dark rod",
    "box",
    "panel",
)
DOOR_CORNERS = {
    "rectangle": [(-1, -1), (1, -1), (1, 1), (-1, 1)],
    "hexagon": [(-1.2, 0), (-0.6, -1), (0.6, -1), (1.2, 0), (0.6, 1), (-0.6, 1)],
    "gable": [(-1, -0.7), (0, -1.2), (1, -0.7), (1, 1), (-1, 1)],
    "trapezoid": [(-0.8, -1), (0.8, -1), (1.15, 1), (-1.15, 1)],
}
ROD = 0.006
SEEN_SHARE = 0.25  # of the scenes, in which the camera sees the gripper; in most of those it backs out of the door
CALIBRATION_ERROR = 0.0012  # a standard deviation along each axis, of where it sees it


@dataclass(frozen=True)
class Load:
    gripper: dict[str, Any]  # for PUT /v1/grippers
    hand: list[Solid]  # in the tool's frame, like the next
    part: list[Solid]
    opening: float | None


@dataclass(frozen=True)
class Scene:
    """In the camera's frame."""

    load: Load
    path: Path
    solids: list[Solid]
    seen: list[Solid]  # the gripper and its part at the first pose, if they are in the picture
    distance: float


def _describe(solid: Solid) -> dict[str, Any]:
    shape = {"cylinder": [solid.size[0] / 2, solid.size[2]]} if solid.is_round else {"cuboid": solid.size.tolist()}
    orientation = dict(zip("xyzw", meshes.quaternion(solid.rotation).tolist(), strict=True))
    return shape | {"position": solid.position.tolist(), "orientation": orientation}


def _part(style: str) -> list[Solid]:
    """Each is 0.03 m wide between the fingers."""
    return {
        "none": [],
        "block": [block([-0.015, -0.04, -0.02], [0.015, 0.04, 0.04])],
        "disc": [rod([-0.015, 0, 0.02], [0.015, 0, 0.02], 0.08)],
        "angle": [block([-0.015, -0.015, 0], [0.015, 0.015, 0.05]), block([-0.015, 0.015, 0.035], [0.015, 0.06, 0.05])],
        "shaft": [rod([0, -0.06, 0.015], [0, 0.04, 0.015], 0.03), rod([0, 0.04, 0.015], [0, 0.05, 0.015], 0.07)],
    }[style]


def _load(style: str, part_style: str) -> Load:
    part = _part(part_style)
    if style == "cup":
        body = [rod([0, 0, -0.09], [0, 0, -0.02], 0.016), block([-0.03, -0.02, -0.12], [0.03, 0.02, -0.09])]
        gripper = {"type": "suction", "cup_diameter": 0.03, "body": [_describe(solid) for solid in body]}
        return Load(gripper, [rod([0, 0, -0.02], [0, 0, 0], 0.03), *body], part, None)
    stroke = 0.12 if style == "wide" else 0.085
    opening = 0.03 if part else stroke
    fingers = [block([x, -0.01, -0.05], [x + 0.01, 0.01, 0]) for x in (opening / 2, -opening / 2 - 0.01)]
    body = [block([-stroke / 2 - 0.01, -0.02, -0.09], [stroke / 2 + 0.01, 0.02, -0.05])]
    if style == "wrist":
        body.append(rod([0, 0, -0.13], [0, 0, -0.09], 0.07))
    if style == "camera":
        body.append(
            block([-0.04, -0.012, -0.012], [0.04, 0.012, 0.012]).moved(
                meshes.rotation([0.4, 0, 0]), np.array([0, -0.04, -0.08])
            )
        )
    described = {"body": [_describe(solid) for solid in body]} if len(body) > 1 else {}
    return Load({"max_opening": stroke} | described, [*fingers, *body], part, opening)


def _path(rng: Random, style: str) -> Path:
    along = np.linspace(0, 1, {"dogleg": 3, "arc": 6}.get(style, 2))
    positions = np.outer(along, [0, 0, rng.uniform(0.28, 0.4)]) - [0, 0, 0.15]
    aside, turns = np.array([*rng.uniform(-0.06, 0.06, 2), 0]), np.zeros((len(along), 3))
    if style in ("slanting", "dogleg", "arc"):
        positions += np.outer(
            {"slanting": along - 0.5, "dogleg": along == 0, "arc": np.sin(np.pi * along) - 0.5}[style], aside
        )
    if style in ("rolling", "dogleg"):
        turns[:, 2] = along * rng.uniform(-1.6, 1.6)
    if style == "tilting":
        turns = np.outer(along, rng.uniform(-0.6, 0.6, 3))
    spin = rng.integers(4) * np.pi / 2 if rng.random() < 0.5 else rng.uniform(0, 2 * np.pi)
    return Path(positions, Rotation.from_rotvec([0, 0, spin]) * Rotation.from_rotvec(turns))


def _beyond(normal: Array, distance: float, near: float, far: float) -> Solid:
    """A plate that covers all that lies this far along a direction across the door."""
    turn = meshes.rotation([0, 0, np.arctan2(normal[1], normal[0])])
    return block([distance, -1.5, near], [1.5, 1.5, far]).moved(turn, np.zeros(3))


def _wall(rng: Random, style: str) -> list[Solid]:
    corners, thickness = np.array(DOOR_CORNERS[style]) * rng.uniform(0.22, 0.3, 2), rng.uniform(0.002, 0.03)
    plates = []
    for first, second in pairwise([*corners, corners[0]]):
        normal = np.array([second[1] - first[1], first[0] - second[0]]) / np.linalg.norm(second - first)
        plates.append(_beyond(normal, float(normal @ first), 0, thickness))
    return plates


def _interior(rng: Random) -> list[Solid]:
    back = rng.uniform(0.55, 0.8)
    solids = [block([-3, -3, back], [3, 3, back + 0.02]), block([-3, 0.4, -1], [3, 0.42, back])]
    for _ in range(rng.integers(4)):
        centre, half = np.array([*rng.uniform(-0.4, 0.4, 2), back]), rng.uniform(0.02, 0.1, 3)
        solids.append(block(centre - half, centre + half))
    return solids


def _obstacle(rng: Random, kind: str, path: Path) -> list[Solid]:
    """Clear of the path, unless it is a leaf that is shut."""
    if kind == "panel":
        tilt = meshes.rotation([*rng.uniform(-0.3, 0.3, 2), 0])
        return [block([-0.25, -0.25, 0], [0.25, 0.25, 0.01]).moved(tilt, path.positions[-1] + [0, 0, 0.16])]
    if "leaf" in kind:
        solids = [
            block([-0.5 if kind == "shut leaf" else 0.17, -0.5, 0.031], [0.6, 0.5, 0.031 + rng.uniform(0.002, 0.02)])
        ]
    elif kind == "box":
        solids = [block([0.17, -rng.uniform(0.01, 0.08), 0], [0.45, rng.uniform(0.01, 0.08), rng.uniform(0.02, 0.15)])]
    else:
        along = np.linspace(-0.4, 0.4, 9 if kind == "cable" else 2)
        sag = rng.uniform(0.2, 1) * along**2 * (kind == "cable")
        points = np.column_stack([0.17 + sag, along, rng.uniform(0.04, 0.1) + rng.uniform(-0.2, 0.2) * along])
        width = rng.uniform(0.005, 0.012) if kind == "cable" else ROD
        solids = [rod(first, second, width) for first, second in pairwise(points)]
    turn = meshes.rotation([0, 0, rng.integers(4) * np.pi / 2 if "leaf" in kind else rng.uniform(0, 2 * np.pi)])
    gives_depth = "dark" not in kind and "glass" not in kind
    return [replace(solid, gives_depth=gives_depth).moved(turn, np.zeros(3)) for solid in solids]


def _bring_near(sweep: Sweep, solids: list[Solid], wanted: float) -> list[Solid]:
    """Moves them straight towards the path, until the distance is about as wanted."""
    body, offset, target = sweep.add(solids), np.zeros(3), max(wanted, 0.002)
    for _ in range(3):
        distance, away = sweep.distance(body, offset, is_coarse=True)
        offset += (target - distance) * away
    offset += (wanted - target) * away
    return [solid.moved(np.eye(3), offset) for solid in solids]


def _camera(rng: Random) -> tuple[Array, Array]:
    """From the cell's frame to the camera's. It looks at the door, from up to 40 degrees aside."""
    heading, angle = rng.uniform(0.85 * np.pi, 2.15 * np.pi), 0.7 * rng.random() ** 2
    rotation = meshes.rotation(angle * np.array([np.sin(heading), -np.cos(heading), 0])).T
    return meshes.rotation([0, 0, rng.normal(0, 0.1)]) @ rotation, np.array(
        [*rng.normal(0, 0.04, 2), rng.uniform(0.7, 1.1)]
    )


def random_scene(rng: Random, styles: Styles, kind: str, wanted: float) -> Scene:
    load, path = _load(rng.choice(styles.grippers), rng.choice(styles.parts)), _path(rng, rng.choice(styles.paths))
    sweep, wall = Sweep(load.hand + load.part, path), _wall(rng, rng.choice(styles.doors))
    near = [wall.pop(rng.integers(len(wall)))] if kind == "jamb" else _obstacle(rng, kind, path)
    if kind != "shut leaf" and not (kind in ("dark leaf", "glass leaf") and wanted < -0.03):
        near = _bring_near(sweep, near, wanted)
    elif kind != "shut leaf":
        near = [replace(solid, position=solid.position * [0, 0, 1]) for solid in near]
    solids = wall + near + _interior(rng)
    distance = sweep.distance(sweep.add(solids), np.zeros(3))[0]
    is_seen = rng.random() < SEEN_SHARE
    if is_seen and distance > 0 and rng.random() < 0.8:
        path = Path(path.positions[::-1], path.rotations[::-1])
    place = path.positions[0] + rng.normal(0, CALIBRATION_ERROR, 3)
    seen = [solid.moved(path.rotations[0].as_matrix(), place) for solid in load.hand + load.part if is_seen]
    camera = _camera(rng)
    return Scene(
        load,
        path.moved(*camera),
        [solid.moved(*camera) for solid in solids],
        [solid.moved(*camera) for solid in seen],
        distance,
    )

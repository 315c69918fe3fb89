"""One checking position, in the camera's frame: a loader's beam carries a gripper and its part towards a door."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import affinity

from percept_training import meshes
from percept_training.arrays import Array, Random
from percept_training.cell import obstacles, shapes
from percept_training.textures import random_colour

CLASSES = ["background", "frame", "opening", "workpiece", "gripper", "leaf", "obstacle"]
BACKGROUND, FRAME, OPENING, WORKPIECE, GRIPPER, LEAF, OBSTACLE = range(len(CLASSES))
CARRIED_DEPTH = (0.91, 1.0)  # the nearest and farthest that the gripper and its part reach
SENSOR_DEPTH = 1.0
JAW_COLOUR = (0.9, 0.5, 0.15)  # a cell has one gripper, so only its size varies
DARKEST_PLATE = 0.3
RANGES = (0.025, 0.295)
CABLE_GAP = 0.04  # the least between what is carried and a cable that is not meant to be in the way
DEEP_OVERLAP = -0.01


@dataclass(frozen=True)
class Body:
    triangles: Array
    label: int
    colour: Array
    gloss: float = 0.2

    def moved(self, rotation: Array | None = None, translation: Array | list[float] | None = None) -> "Body":
        return Body(meshes.moved(self.triangles, rotation, translation), self.label, self.colour, self.gloss)


@dataclass(frozen=True)
class Scene:
    bodies: list[Body]
    range: float  # from the sensor to the door
    clearance: float  # the narrowest gap during the advance; negative by the depth of an overlap; NaN if not measured
    is_perforated: bool  # the machine's inside is of fixture plate


def _metal(rng: Random, low: float = 0.3, high: float = 0.9) -> Array:
    return np.asarray(rng.uniform(low, high) * rng.uniform(0.93, 1.07, 3))


def _carried(rng: Random, style: str) -> list[Body]:
    """The beam runs along the advance, outboard of the part and within the gripper's own outline."""
    near, far = CARRIED_DEPTH
    part = shapes.workpiece(rng, style)
    part *= min(1, (far - near - 0.004) / np.ptp(part[..., 2]))
    x, y, z = part.max(axis=(0, 1))
    finger, palm, beam = rng.uniform(0.009, 0.016), x + rng.uniform(0.004, 0.012), rng.uniform(0.012, 0.018)
    back, tip, middle = palm + rng.uniform(0.016, 0.026), rng.uniform(-0.6, 0.2) * x, (near + far) / 2
    housing, jaws = _metal(rng, 0.75, 0.95), np.array(JAW_COLOUR) * rng.uniform(0.8, 1.1, 3)
    wrist = back + beam
    colour = _metal(rng) if rng.random() < 0.6 and "moulding" not in style else random_colour(rng)
    bodies = [
        Body(
            meshes.moved(part, translation=[0, 0, rng.uniform(near + z, far - z)]),
            WORKPIECE,
            colour,
            rng.uniform(0.1, 0.9),
        ),
        Body(
            meshes.block([palm, -y - finger, middle - 0.02], [back, y + finger, middle + 0.02]), GRIPPER, housing, 0.5
        ),
        Body(
            meshes.prism(
                shapely.LineString([(back, 0), (wrist, 0)]).buffer(beam + 0.002), middle - 0.024, middle + 0.02
            ),
            GRIPPER,
            housing,
        ),
        Body(
            meshes.moved(meshes.lathe([(beam, 0.03), (beam, middle - 0.024)]), translation=[wrist, 0, 0]),
            BACKGROUND,
            random_colour(rng),
            0.5,
        ),
    ]
    for low in (y, -y - finger):
        bodies.append(
            Body(meshes.block([tip, low, middle - 0.012], [palm, low + finger, middle + 0.012]), GRIPPER, jaws)
        )
    offset = [rng.uniform(max(0.06 - wrist, -0.04), 0.01), rng.uniform(-0.02, 0.02), 0]
    rotation = meshes.rotation([0, 0, rng.uniform(0, 2 * np.pi)])
    return [body.moved(translation=offset).moved(rotation) for body in bodies]


def _clutter(rng: Random, label: int, place: Array, size: float) -> Body:
    half = rng.uniform(0.15, 1, 2) * size
    if rng.random() < 0.35:
        solid = meshes.lathe([(0.6 * half[0], -0.03), (0.6 * half[0], -0.015), (half[0], -0.015), (half[0], 0)], 24)
    else:
        solid = meshes.block([*-half, -rng.uniform(0.002, 0.03)], [*half, 0])
    colour = _metal(rng, 0.1) if rng.random() < 0.6 else random_colour(rng)
    return Body(meshes.moved(solid, translation=place), label, colour, rng.uniform(0, 0.7))


def _door(rng: Random, hole: shapely.Geometry) -> list[Body]:
    """The machine's wall, its front at z = 0, with trim and fittings."""
    thickness, trim = rng.uniform(0.004, 0.025), rng.uniform(0.012, 0.05)
    paint = _metal(rng, 0.45, 0.95) if rng.random() < 0.55 else random_colour(rng) * 0.85 + 0.1
    bodies = [Body(meshes.prism(shapely.box(-1.2, -1.2, 1.2, 1.2) - hole, 0, thickness), FRAME, paint)]
    if rng.random() < 0.75:
        ring = shapely.buffer(hole, trim, join_style="mitre") - hole
        colour = _metal(rng, 0.12) if rng.random() < 0.6 else random_colour(rng)
        bodies.append(Body(meshes.prism(ring, -rng.uniform(0.002, 0.01), 0), FRAME, colour, rng.uniform(0, 0.6)))
    if rng.random() < 0.4:
        line, bolt = shapely.boundary(shapely.buffer(hole, trim / 2)), meshes.lathe([(0.004, -0.013), (0.004, 0)], 6)
        spots = shapely.get_coordinates(shapely.line_interpolate_point(line, np.arange(12) / 12, normalized=True))
        bodies.append(
            Body(
                np.concatenate([meshes.moved(bolt, translation=[*spot, 0]) for spot in spots]), FRAME, _metal(rng, 0.1)
            )
        )
    for spot in rng.uniform(-0.55, 0.55, (rng.integers(4, 22), 2)):
        if shapely.distance(hole, shapely.Point(spot)) > 0.1:
            bodies.append(_clutter(rng, FRAME, np.array([*spot, 0]), 0.06))
    return bodies


def _interior(rng: Random, is_perforated: bool) -> list[Body]:
    """All of it lies past the end of the advance. The photograph adds the holes of fixture plate."""
    back = rng.uniform(0.4, 0.7)
    bodies = [
        Body(
            meshes.block([-1.5, -1.5, back], [1.5, 1.5, back + 0.01]),
            OPENING,
            _metal(rng, 0.2) if rng.random() < 0.6 else random_colour(rng),
        )
    ]
    for _ in range(rng.integers(5, 20)):
        place = np.array([*rng.uniform(-0.4, 0.4, 2), rng.uniform(0.25, back)])
        bodies.append(_clutter(rng, OPENING, place, rng.choice([0.05, 0.12, 0.25])))
    return [replace(body, colour=np.maximum(body.colour, DARKEST_PLATE * is_perforated)) for body in bodies]


def _cable(rng: Random, depth: float) -> Body:
    """It hangs across the door's frame, and may pass behind what is carried."""
    angle, along = rng.uniform(0, 2 * np.pi), np.linspace(-1, 1, 28)
    aside = rng.uniform(0.08, 0.3) + rng.uniform(-0.1, 0.35) * along**2 + 0.02 * np.sin(rng.uniform(3, 9) * along)
    path = np.column_stack([0.75 * along, aside, np.full(28, depth)]) @ meshes.rotation([0, 0, angle]).T
    colour = _metal(rng, 0.04, 0.2) if rng.random() < 0.5 else random_colour(rng)
    return Body(meshes.tube(path, rng.uniform(0.003, 0.008)), OBSTACLE, colour, 0.4)


def swept(bodies: list[Body]) -> shapely.Geometry:
    """The cross-section of the space that the bodies pass through in an advance along z."""
    flat = np.asarray(shapely.polygons(np.concatenate([body.triangles for body in bodies])[..., :2]))
    flat = flat[shapely.area(flat) > 1e-10]
    try:
        return shapely.union_all(flat)
    except shapely.errors.GEOSException:
        # Nearly coincident edges defeat floating point once in some hundred scenes. A grid is sure, but slower.
        return shapely.union_all(flat, grid_size=1e-6)


def _clearance(carried: shapely.Geometry, rim: Array, aperture: shapely.Geometry) -> float:
    if shapely.contains(aperture, carried):
        return float(shapely.distance(shapely.boundary(aperture), carried))
    return -float(shapely.distance(rim, aperture).max())


def _door_offset(
    rng: Random, carried: shapely.Geometry, aperture: shapely.Geometry, wanted: float
) -> tuple[Array, float]:
    """Slides the door, from centred on what is carried, until the clearance is as wanted or cannot be more."""
    rim = np.asarray(
        shapely.points(shapely.get_coordinates(shapely.segmentize(shapely.simplify(carried, 2e-5), 0.002)))
    )
    angle, low, high = rng.uniform(0, 2 * np.pi), 0.0, 0.4
    start = np.reshape(shapely.bounds(carried), (2, 2)).mean(axis=0)
    heading = np.array([np.cos(angle), np.sin(angle)])
    for _ in range(11):
        translation = start + (low + high) / 2 * heading
        clearance = _clearance(carried, rim, affinity.translate(aperture, *translation))
        low, high = ((low + high) / 2, high) if clearance > wanted else (low, (low + high) / 2)
    return translation, clearance


def _any_obstacle(rng: Random, style: str) -> tuple[list[Body], Array]:
    """Turned to come in from some side, and the direction of that side."""
    label = LEAF if obstacles.is_leaf(style) else OBSTACLE
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.03) if rng.random() < 0.7 else rng.uniform(0, 2 * np.pi)
    bodies = [
        Body(part, label, _metal(rng, 0.1) if rng.random() < 0.6 else random_colour(rng), rng.uniform(0, 0.6))
        for part in obstacles.make(rng, style)
    ]
    return [body.moved(meshes.rotation([0, 0, angle])) for body in bodies], np.array([np.cos(angle), np.sin(angle)])


def _obstacle(rng: Random, style: str, carried: shapely.Geometry, wanted: float, door: float) -> list[Body]:
    """Slides it in from one side until the gap is as wanted. For an overlap, it goes on from where it first touches."""
    is_deep = wanted < DEEP_OVERLAP
    while True:
        bodies, heading = _any_obstacle(rng, style)
        section, start = swept(bodies), shapely.get_coordinates(shapely.centroid(carried))[0] + rng.normal(0, 0.015, 2)
        slide, gap = 0.4, np.inf
        for _ in range(30):
            gap = shapely.distance(affinity.translate(section, *(start + slide * heading)), carried) - max(wanted, 0)
            slide -= gap
            if gap < 1e-4:
                break
        is_shut = is_deep and obstacles.is_leaf(style) and rng.random() < 0.5
        slide = -0.4 if is_shut else slide + min(wanted, 0) * (2 if is_deep else 1)
        offset = start + slide * heading
        if gap < 1e-4 and shapely.intersects(affinity.translate(section, *offset), carried) == (wanted < 0):
            is_in_front = door > SENSOR_DEPTH + 0.1 and not is_shut and rng.random() < 0.3
            return [body.moved(translation=[*offset, door + (-0.04 if is_in_front else 0.04)]) for body in bodies]


def _tilted_door(rng: Random, styles: shapes.Styles) -> list[Body]:
    door = _door(rng, shapes.opening(rng, rng.choice(styles.doors)))
    rotation = meshes.rotation(rng.uniform(-1, 1, 3) * np.radians([3, 3, 8]))
    return [body.moved(rotation) for body in door]


def random_scene(
    rng: Random, styles: shapes.Styles, wanted: float, obstacle: str | None = None, is_perforated: bool = True
) -> Scene:
    """With a clearance within half a millimetre of the wanted one: to the obstacle, if one of that style is named."""
    to_door = rng.uniform(max(wanted, 0.04), 0.085) if obstacle else wanted
    while True:
        carried, door = _carried(rng, rng.choice(styles.parts)), _tilted_door(rng, styles)
        section, free = swept(carried), shapely.get_parts(shapely.box(-0.6, -0.6, 0.6, 0.6) - swept(door))
        translation, clearance = _door_offset(rng, section, max(free, key=shapely.area), to_door)
        if abs(clearance - to_door) < 0.0005:
            break
    distance = rng.uniform(*RANGES)
    place = [*translation, SENSOR_DEPTH + distance]
    machine = [body.moved(translation=place) for body in door + _interior(rng, is_perforated)]
    depths = rng.uniform(0.8, place[2] - 0.03, rng.choice(4, p=[0.25, 0.35, 0.25, 0.15]))
    cables = [_cable(rng, depth) for depth in depths]
    cables = [cable for cable in cables if shapely.distance(swept([cable]), section) > max(CABLE_GAP, wanted)]
    blocking = _obstacle(rng, obstacle, section, wanted, place[2]) if obstacle else []
    return Scene([*carried, *machine, *cables, *blocking], distance, wanted if obstacle else clearance, is_perforated)


def crowded_scene(rng: Random, styles: shapes.Styles, is_perforated: bool) -> Scene:
    """For training: with up to four obstacles, and quick to make, since no clearance is measured."""
    distance = rng.uniform(*RANGES)
    door = SENSOR_DEPTH + distance
    place = [*rng.normal(0, [0.09, 0.07]), door]
    bodies = _carried(rng, rng.choice(styles.parts))
    bodies += [body.moved(translation=place) for body in _tilted_door(rng, styles) + _interior(rng, is_perforated)]
    bodies += [_cable(rng, depth) for depth in rng.uniform(0.8, door - 0.03, rng.integers(3))]
    for style in rng.choice(styles.obstacles, rng.choice(5, p=[0.3, 0.4, 0.15, 0.1, 0.05])):
        parts, heading = _any_obstacle(rng, style)
        is_shut = obstacles.is_leaf(style) and rng.random() < 0.35
        offset = rng.normal(0, 0.03, 2) + (-0.4 if is_shut else rng.uniform(-0.03, 0.16)) * heading
        depth = door + rng.uniform(0.03, 0.07) * (-1 if distance > 0.1 and not is_shut and rng.random() < 0.3 else 1)
        bodies += [part.moved(translation=[*offset, depth]) for part in parts]
    return Scene(bodies, distance, np.nan, is_perforated)

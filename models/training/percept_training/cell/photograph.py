"""Turns a scene into a photograph and its labels, through a lens with distortion."""

from dataclasses import dataclass

import cv2
import numpy as np

from percept_training import meshes
from percept_training.arrays import Array, Random
from percept_training.cell.scene import BACKGROUND, GRIPPER, OBSTACLE, OPENING, WORKPIECE, Scene
from percept_training.textures import pattern, smooth_noise

ASPECT = 822 / 1152  # the published camera's
TEXTURE_SIDE = 256
TEXTURES = 4
SHADOW_STEP = 4  # pixels between shadow rays, whose edges then come out soft
HOLE_PITCH, HOLE_RADIUS, HOLE_SHADE = 0.028, 0.007, 0.3  # of the fixture plate: metres, and a factor on its light


@dataclass(frozen=True)
class Camera:
    document: dict[str, object]  # for PUT /v1/cameras
    rays: Array  # (height, width, 3), with z = 1


def random_camera(rng: Random, width: int) -> Camera:
    height = round(width * ASPECT)
    focal = width * rng.uniform(1.35, 1.55)
    cx, cy = (np.array([width, height]) - 1) / 2 + width * rng.uniform(-0.015, 0.015, 2)
    distortion = np.array([rng.uniform(-0.4, 0.1), rng.uniform(0, 0.15), *rng.normal(0, 0.001, 2), 0])
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    matrix = np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]])
    rays = cv2.undistortPoints(pixels.reshape(-1, 1, 2), matrix, distortion).reshape(height, width, 2)
    lens = {"model": "plumb_bob", "coefficients": distortion.tolist()}
    document = {"width": width, "height": height, "intrinsics": [focal, focal, cx, cy], "distortion": lens}
    return Camera(document, np.dstack([rays, np.ones((height, width), np.float32)]))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _shades(rng: Random, scene: Scene, triangles: Array, owners: Array, lamp: Array) -> tuple[Array, Array]:
    """Each triangle's colour in shadow, and what the lamp adds to it."""
    normals, view = meshes.facing_normals(triangles), np.array([0, 0, -1])
    colour, gloss, label = (
        np.array([getattr(body, name) for body in scene.bodies])[owners] for name in ("colour", "gloss", "label")
    )
    colour = colour**1.6
    mirrored = 2 * (normals * view).sum(axis=1, keepdims=True) * normals - view
    surroundings = 1 + 0.6 * gloss * np.sin(mirrored @ rng.normal(0, 3, 3) + rng.uniform(0, 7))
    ambient = rng.uniform(0.35, 0.7) * (0.75 + 0.25 * normals @ _unit(np.array([rng.normal(0, 0.5), -1, -0.7])))
    ambient *= surroundings * np.where(label == OPENING, rng.uniform(0.2 if scene.is_perforated else 0.1, 0.8), 1)
    highlight = gloss * np.clip(mirrored @ lamp, 0, 1) ** 12
    direct = rng.uniform(0.15, 0.7) * (colour * np.clip(normals @ lamp, 0, 1)[:, None] + highlight[:, None])
    return (colour * ambient[:, None]).astype(np.float32), direct.astype(np.float32)


def _texture(rng: Random, patterns: tuple[str, ...], bodies: int, body: Array, points: Array) -> Array:
    """A factor on each pixel's colour. Every body has its own pattern, size and contrast."""
    atlas = np.vstack([pattern(rng, TEXTURE_SIDE, rng.choice(patterns)) for _ in range(TEXTURES)])
    density, contrast = rng.uniform(300, 1100, bodies), 0.25 * rng.random(bodies) ** 1.5
    table = np.array([density, contrast, TEXTURE_SIDE * rng.integers(TEXTURES, size=bodies)], np.float32)
    density, contrast, first_row = (row.take(body) for row in table)
    last = TEXTURE_SIDE - 1
    u, v = ((points[..., axis] + 0.3 * points[..., 2]) * density / (2 * last) for axis in (0, 1))
    u, v = (2 * last * np.abs(turns - np.rint(turns)) for turns in (u, v))
    return np.asarray(1 + contrast * cv2.remap(atlas, u, v + first_row, cv2.INTER_LINEAR))


def _holes(points: Array) -> Array:
    """A factor on the light."""
    u, v = (points[..., axis] / HOLE_PITCH for axis in (0, 1))
    is_hole = (u - np.rint(u)) ** 2 + (v - np.rint(v)) ** 2 < (HOLE_RADIUS / HOLE_PITCH) ** 2
    return np.where(is_hole, np.float32(HOLE_SHADE), np.float32(1))


def _develop(rng: Random, light: Array) -> Array:
    """The lens's blur, automatic exposure, white balance, gamma and the sensor's noise."""
    light = cv2.GaussianBlur(light, (0, 0), max(light.shape[1] / 1152 * rng.uniform(0.7, 1.5), 0.55))
    exposure = rng.uniform(0.1, 0.35) / light[::8, ::8].mean()
    light = cv2.transform(light, np.diag(255**2 * exposure * rng.uniform(0.85, 1.15, 3)))
    light = cv2.sqrt(np.maximum(light, 0, out=light))
    light += float(rng.uniform(2, 12)) * (rng.random((*light.shape[:2], 1), dtype=np.float32) - 0.5)
    return cv2.convertScaleAbs(np.maximum(light, 0, out=light))


def photograph(rng: Random, scene: Scene, camera: Camera, patterns: tuple[str, ...]) -> tuple[Array, Array]:
    """RGB and labels. The gripper and workpiece are labelled whole, even behind the beam or a cable."""
    triangles = np.concatenate([body.triangles for body in scene.bodies])
    owners = np.repeat(np.arange(len(scene.bodies)), [len(body.triangles) for body in scene.bodies])
    label_of = np.array([body.label for body in scene.bodies], np.uint8)[owners]
    caster = meshes.Caster(triangles)
    hits = caster.cast(0.0, camera.rays)
    points, size = camera.rays * hits.distance[..., None], camera.rays.shape[1::-1]

    lamp = _unit(np.array([rng.normal(0, 0.45), rng.normal(-0.35, 0.35), -1]))
    ambient, direct = _shades(rng, scene, triangles, owners, lamp)
    lit = ~caster.blocked(points[SHADOW_STEP // 2 :: SHADOW_STEP, SHADOW_STEP // 2 :: SHADOW_STEP], lamp)
    lit = cv2.resize(cv2.GaussianBlur(lit.astype(np.float32), (0, 0), rng.uniform(0.6, 3) * size[0] / 1152), size)
    light = ambient.take(hits.triangle, axis=0) + direct.take(hits.triangle, axis=0) * lit[..., None]
    uneven = cv2.resize(1 + float(rng.uniform(0, 0.15)) * smooth_noise(rng, 32, 3, 3), size)
    light = light * (uneven * _texture(rng, patterns, len(scene.bodies), owners.take(hits.triangle), points))[..., None]

    labels = label_of.take(hits.triangle)
    if scene.is_perforated:
        light *= np.where(labels == OPENING, _holes(points), np.float32(1))[..., None]
    hidden, carried = np.isin(labels, (BACKGROUND, OBSTACLE)), np.isin(label_of, (WORKPIECE, GRIPPER))
    behind = meshes.Caster(triangles[carried]).cast(0.0, camera.rays[hidden])
    labels[hidden] = np.where(
        np.isfinite(behind.distance), np.append(label_of[carried], BACKGROUND)[behind.triangle], labels[hidden]
    )
    return _develop(rng, light), labels

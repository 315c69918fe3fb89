"""Photographs a scene in colour and depth, with the faults of structured-light, stereo and industrial sensors."""

import cv2
import numpy as np

from percept_training import meshes
from percept_training.arrays import Array, Random
from percept_training.instance import scenes
from percept_training.instance.frames import Frame
from percept_training.instance.materials import Materials

WIDTH, HEIGHT = 480, 360
FARTHEST = 12.0  # metres
V, U = np.indices((HEIGHT, WIDTH), np.float32)


def _noise(rng: Random, pixels: float) -> Array:
    """Of about unit deviation, with bumps this far apart."""
    coarse = rng.standard_normal((int(HEIGHT / pixels) + 1, int(WIDTH / pixels) + 1), dtype=np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


class View:
    """What each pixel's ray meets, in the camera's frame."""

    def __init__(self, rng: Random, scene: scenes.Scene) -> None:
        self.focal = WIDTH * rng.uniform(0.68, 1.2)
        self.rotation, self.eye = scenes.random_view(rng, scene, WIDTH / 2 / self.focal)
        self.bodies = [body for body in scene.bodies if body.finish[0] != scenes.CLEAR]
        solids = [body.triangles for body in self.bodies] + [triangles for _, triangles in scene.furniture]
        triangles = meshes.moved(np.concatenate(solids) - self.eye, self.rotation).astype(np.float32)
        self.rays = np.dstack([(U - U.mean()) / self.focal, (V - V.mean()) / self.focal, np.ones_like(U)])
        self.caster = meshes.Caster(triangles)
        hits = self.caster.cast(0.0, self.rays)
        self.triangles, self.triangle = triangles, np.minimum(hits.triangle, len(triangles) - 1).astype(np.intp)
        self.depth = np.minimum(hits.distance, FARTHEST)
        self.points = self.rays * self.depth[..., None]
        self.owner = np.repeat(np.arange(len(solids)), [len(solid) for solid in solids]).take(self.triangle)
        self.facets = meshes.facing_normals(triangles).astype(np.float32)
        self.normals = self.facets.take(self.triangle, axis=0)
        self.solids = len(solids)
        finishes = np.concatenate([*(body.finish for body in self.bodies), [scenes.PAINTED]]).astype(np.uint8)
        self.finish = finishes.take(self.triangle, mode="clip")

    def each(self, values: Array) -> Array:
        """From a value for each solid to one for each pixel."""
        return values.astype(np.float32).take(self.owner, axis=0)


def _steel(rng: Random, view: View, where: Array) -> Array:
    """It mirrors the room, so it runs from nearly black to white with the slope of its surface."""
    own = rng.uniform(-1.4, -0.2, view.solids).take(view.owner[where])
    mirrored = np.sin(view.normals[where] @ rng.normal(0, 3, 3) + 40 * own) * rng.uniform(0.1, 0.7)
    brightness = np.exp(own + mirrored + rng.uniform(0, 0.5) * _noise(rng, rng.uniform(6, 30))[where])
    return np.asarray(np.minimum(255 * brightness[:, None] * rng.uniform(0.88, 1, 3), 255))


def _albedo(rng: Random, view: View, scene: scenes.Scene, materials: Materials) -> Array:
    colours: Array = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    if view.bodies:
        uv = np.concatenate([body.uv for body in view.bodies])
        on_body = view.triangle < len(uv)
        index = view.triangle[on_body]
        seen, which = np.unique(index, return_inverse=True)
        # Each triangle's linear map from a point on it to the atlas.
        maps = np.linalg.solve(view.triangles[seen] + 1e-7 * np.eye(3), uv[seen]).astype(np.float32)
        spots: Array = np.zeros((HEIGHT, WIDTH, 2), np.float32)
        spots[on_body] = np.einsum("ni,nij->nj", view.points[on_body], maps[which])
        colours = cv2.remap(materials.atlas, spots[..., 0], spots[..., 1], cv2.INTER_LINEAR)
        dark, steel = view.finish == scenes.DARK, view.finish == scenes.STEEL
        colours[dark] = colours[dark] * rng.uniform(0.03, 0.25) + rng.uniform(3, 25)
        colours[steel] = _steel(rng, view, steel)
    world = cv2.transform(view.points, np.column_stack([view.rotation.T, view.eye]))
    for number, (role, _) in enumerate(scene.furniture, len(view.bodies)):
        shown = view.owner == number
        if shown.any():
            density = rng.uniform(60, 250) if role == "room" else rng.uniform(200, 600)
            projection = meshes.rotation([0, 0, rng.uniform(0, 7)])[:2, :2] @ [[1, 0, 0.3], [0, 1, 1]]
            spots = cv2.transform(world, density * projection)
            texture = materials.furniture(rng, role)
            mapped = cv2.remap(texture, spots[..., 0], spots[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            cv2.copyTo(mapped, shown.view(np.uint8), colours)
    return colours


def _unblocked(view: View, directions: Array, blur: float) -> Array:
    """Of rays from every other pixel."""
    free = 1 - view.caster.blocked(view.points[::2, ::2] * 0.999, directions).astype(np.float32)
    return cv2.resize(cv2.GaussianBlur(free, (0, 0), blur), (WIDTH, HEIGHT))


def _picture(rng: Random, view: View, albedo: Array) -> Array:
    """Two lamps with soft shadows and highlights, and light from all round that hollows get less of."""
    up = view.rotation[:, 2] + [0, 0, -0.6]
    scattered = view.normals[::2, ::2] + (up + rng.uniform(-1, 1, (HEIGHT // 2, WIDTH // 2, 3))).astype(np.float32)
    light = rng.uniform(0.3, 0.9) * (0.35 + 0.65 * _unblocked(view, scattered, 2.0))
    gloss, highlights = view.each(rng.random(view.solids) ** 3), np.zeros_like(U)
    gloss[view.finish == scenes.STEEL] = 1
    for _ in range(2):
        lamp = up + rng.normal(0, 0.6, 3)
        lamp = (lamp / np.linalg.norm(lamp)).astype(np.float32)
        lit = float(rng.uniform(0, 0.7)) * _unblocked(view, lamp, rng.uniform(0.5, 3))
        light += lit * np.maximum(view.facets @ lamp, 0).take(view.triangle)
        halfway = lamp - view.rays
        facing = np.einsum("vui,vui->vu", view.normals, halfway) / np.sqrt(np.einsum("vui,vui->vu", halfway, halfway))
        highlights += lit * np.exp(float(rng.uniform(20, 200)) * np.maximum(facing - 1, -0.2))
    light *= 1 + float(rng.uniform(0, 0.22)) * _noise(rng, 165)
    linear: Array = np.square(albedo / np.float32(255)) * light[..., None] + (0.7 * gloss * highlights)[..., None]
    linear = cv2.GaussianBlur(linear, (0, 0), rng.uniform(0.5, 1))
    exposure = np.clip(rng.uniform(0.13, 0.55) / linear[::8, ::8].mean(), 0.7, 3)
    exposure = min(exposure, rng.uniform(0.9, 1.8) / (np.quantile(linear[::8, ::8], 0.97) + 0.01))
    return cv2.convertScaleAbs(cv2.sqrt(np.maximum(linear, 0)), alpha=255 * exposure**0.5)


def _readings(rng: Random, view: View, albedo: Array) -> Array:
    """Where the sensor gets one: not in its own shadow, at grazing angles, or on dark, shiny and clear things."""
    projector = np.array([rng.choice([-1, 1]) * rng.uniform(0.02, 0.09), 0, 0], np.float32)
    lit = view.caster.cast(projector, view.points[::2, ::2] - projector).distance > 0.99
    seen = cv2.resize(lit.astype(np.float32), (WIDTH, HEIGHT)) > 0.4
    incidence = -np.einsum("vui,vui->vu", view.normals, view.rays)
    seen &= incidence > rng.uniform(0.03, 0.3) + 0.05 * _noise(rng, 6)
    patches = _noise(rng, rng.uniform(6, 45)) + 0.4 * _noise(rng, 4)
    difficult = np.where(rng.random(view.solids) < rng.choice([0, 0.08, 0.25]), rng.uniform(-1.5, 1.5, view.solids), 4)
    seen &= patches < view.each(difficult)
    if rng.random() < 0.4:
        seen &= (albedo[..., 1] > 40) | (patches < rng.uniform(-2, 1))
    if rng.random() < 0.5:
        seen &= (view.finish != scenes.STEEL) | (patches < rng.uniform(-1.5, 1))
    if rng.random() < 0.15:  # glare
        seen &= _noise(rng, rng.uniform(3, 7)) + 0.6 * _noise(rng, 150) < rng.uniform(1.8, 2.8)
    return np.asarray(seen & (view.depth < rng.choice([FARTHEST, np.median(view.depth) * rng.uniform(1.4, 3)])))


def _inverse_depth(rng: Random, view: View, albedo: Array) -> Array:
    sensor = rng.choice(["structured", "stereo", "industrial"], p=[0.5, 0.35, 0.15])
    values: Array = 1 / view.depth
    seen: Array = _readings(rng, view, albedo)
    typical = float(np.median(values[::8, ::8]))
    if sensor == "industrial":
        return np.asarray(seen * (values + typical * float(rng.uniform(0, 0.0005)) * _noise(rng, 1)))
    if rng.random() < 0.5:
        values = cv2.dilate(values, np.ones((3, 3), np.uint8))  # matching windows fatten what is nearer
    values = cv2.medianBlur(values, 3 if rng.random() < 0.3 else 5)
    ragged, bumps, (du, dv) = float(rng.uniform(0.3, 1.2)), rng.uniform(3, 7), rng.normal(0, 1.3, 2).tolist()
    u, v = U + du + ragged * _noise(rng, bumps), V + dv + ragged * _noise(rng, bumps)
    values, seen = (
        cv2.remap(p, u, v, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE) for p in (values, seen.view(np.uint8))
    )
    error = rng.uniform(0, 0.003) * _noise(rng, rng.uniform(90, 220))
    smooth = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.8, 3))
    rounded = rng.uniform(0.01, 0.06) if sensor == "stereo" else rng.uniform(0, 0.008)
    values = np.where(np.abs(smooth - values) < typical * rounded, smooth, values)
    if sensor == "stereo":
        error += rng.uniform(0.0004, 0.003) * _noise(rng, rng.uniform(6, 21)) + 0.0005 * _noise(rng, 3)
        values = values + typical * error
    else:
        step = typical * rng.uniform(0.001, 0.004)
        values = step * np.round(
            (values + typical * error) / step + rng.uniform(0.15, 0.5) * _noise(rng, rng.uniform(2.5, 5))
        )
        values = 0.5 * (values + cv2.blur(values, (2, 2))) if rng.random() < 0.7 else values
    if rng.random() < 0.3:
        jumps = cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0.04 * typical
        seen = np.where(jumps & (_noise(rng, 7) > -0.5), 0, seen)
    return np.asarray(np.maximum(values, 0) * (seen > 0), np.float32)


def _with_glass(rng: Random, view: View, frame: Frame, body: scenes.Body) -> Frame:
    """It shows what lies behind, a little displaced, and darkens where it is seen edge on. It gives no depth."""
    triangles = meshes.moved(body.triangles - view.eye, view.rotation).astype(np.float32)
    hits = meshes.Caster(triangles).cast(0.0, view.rays)
    shown = hits.distance < view.depth
    normals = meshes.facing_normals(triangles)[hits.triangle[shown]]
    grazing = (1 + (normals * view.rays[shown]).sum(axis=1) / np.linalg.norm(view.rays[shown], axis=1))[:, None] ** 2
    behind = (np.argwhere(shown) + rng.uniform(0, 6) * normals[:, 1::-1]).clip(0, [HEIGHT - 1, WIDTH - 1]).astype(int)
    gleam = np.maximum(np.sin(normals @ rng.normal(0, 4, 3) + rng.uniform(0, 7)), 0)[:, None] ** 12
    colours = frame.image[behind[:, 0], behind[:, 1]] * rng.uniform(0.75, 1) * (1 - rng.uniform(0.2, 0.7) * grazing)
    image = frame.image.copy()
    image[shown] = np.minimum(colours + rng.uniform(0, 30) + rng.uniform(20, 140) * gleam, 255)
    cv2.copyTo(cv2.GaussianBlur(image, (3, 3), 0.7), cv2.dilate(shown.view(np.uint8), np.ones((3, 3))), image)
    lost = shown & (_noise(rng, 12) < rng.uniform(-0.5, 2.5))
    instances = np.where(shown, frame.instances.max() + 1, frame.instances)
    return Frame(image, frame.inverse_depth * ~lost, instances, frame.focal)


def photograph(rng: Random, scene: scenes.Scene, materials: Materials) -> tuple[Frame, Array]:
    """Also the inverse depth of the support's plane."""
    view = View(rng, scene)
    albedo = _albedo(rng, view, scene, materials)
    instances = np.where(view.owner < len(view.bodies), view.owner + 1, 0).astype(np.uint8)
    support = (view.rays @ view.rotation[:, 2].astype(np.float32)) / -float(view.eye[2])
    frame = Frame(_picture(rng, view, albedo), _inverse_depth(rng, view, albedo), instances, view.focal)
    for body in scene.bodies:
        frame = _with_glass(rng, view, frame, body) if body.finish[0] == scenes.CLEAR else frame
    return frame, support

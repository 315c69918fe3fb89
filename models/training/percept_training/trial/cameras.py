"""The trials' cameras: a Kinect on the wrist, and a stereo camera that is fixed to the cell."""

from dataclasses import replace

import numpy as np

from percept_training import depth_cameras, kinect, meshes, photography, physics
from percept_training.arrays import Array, Random
from percept_training.textures import printed_colours, random_colour
from percept_training.trial.pose import Pose

WIDTH, HEIGHT = 640, 480
CAMERA = {
    "width": WIDTH,
    "height": HEIGHT,
    "intrinsics": [kinect.FOCAL, kinect.FOCAL, 319.5, 239.5],
    "depth_scale": 0.001,
}
MOUNTING = Pose(meshes.rotation([0.12, -0.03, 1.55]), np.array([0.031, 0.072, -0.128]))  # which the robot does not know
STEREO = replace(depth_cameras.STEREO, width=WIDTH, height=HEIGHT, focal=kinect.FOCAL, blur=1.6)


def _millimetres(depth: Array) -> Array:
    return np.round(1000 * np.minimum(depth, 60)).astype(np.uint16)


def kinect_frame(rng: Random, world: physics.World, camera: Pose) -> tuple[Array, Array]:
    """A BGR picture, and depth in millimetres."""
    solids = [world.triangles(body) for body in world.bodies]
    view = photography.View(
        [*solids, *photography.furniture(rng, 0.4)], camera.rotation.T, camera.position, WIDTH, HEIGHT
    )
    image = photography.develop(rng, view.light(rng), printed_colours(rng, view.owner, len(solids)))
    return image, _millimetres(view.depth(rng))


class FixedStereo:
    """Each body keeps one plain colour from frame to frame."""

    def __init__(
        self, rng: Random, world: physics.World, pose: Pose, furniture: list[Array], *, alike: bool = False
    ) -> None:
        self.pose, self._world, self._furniture = pose, world, furniture
        shared = random_colour(rng)
        self._colours = {body: shared if alike else random_colour(rng) for body in world.bodies}
        self._backdrop = [random_colour(rng) for _ in range(len(furniture) + 1)]

    def frame(self, rng: Random) -> tuple[Array, Array]:
        solids = [self._world.triangles(body) for body in self._world.bodies]
        view = photography.View([*solids, *self._furniture], self.pose.rotation.T, self.pose.position, WIDTH, HEIGHT)
        colours = np.array([*(self._colours[body] for body in self._world.bodies), *self._backdrop])
        incidence = kinect.incidence_of(view.triangles, view.hits, view.rays)
        depth = STEREO.measure(rng, view.caster, view.rays, view.hits.distance, incidence)
        return photography.develop(rng, view.light(rng), colours.take(view.owner, axis=0)), _millimetres(depth)

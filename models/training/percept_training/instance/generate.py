"""Makes the instance segmenter's frames: rendered scenes, real frames, and real objects pasted into both."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from percept_training.arrays import Array, Random
from percept_training.instance import camera, frames, real, scenes, shapes
from percept_training.instance.inputs import dominant_plane
from percept_training.instance.materials import Materials

OSD_SHARE, CORNELL_SHARE = 0.08, 0.04


def _grey_photographs(folder: Path) -> list[Array]:
    """Colour ones are passed over: those that the shipped model had to hand are not for commercial use."""
    pictures = (frames.read_picture(path, cv2.IMREAD_COLOR_RGB) for path in sorted(folder.glob("*.jpg")))
    return [picture[..., 0].copy() for picture in pictures if np.ptp(picture[::16, ::16], axis=2).max() < 3]


class Generator:
    def __init__(self, arguments: argparse.Namespace) -> None:
        rng = np.random.default_rng(arguments.seed)
        self.library = shapes.Library(rng, arguments.meshes)
        photographs = _grey_photographs(arguments.photographs) + real.cornell_photographs(arguments.cornell)
        self.materials = Materials(rng, photographs)
        self.osd = [real.osd_frame(stem) for stem in real.osd_stems(arguments.osd, arguments.held_out)]
        self.upright = [cutout for frame in self.osd for cutout in real.osd_cutouts(frame)]
        self.cornell, self.lying = real.read_cornell(arguments.cornell)

    def frame(self, rng: Random) -> frames.Frame:
        source = rng.random()
        if source < OSD_SHARE + CORNELL_SHARE:
            pool = self.osd if source < OSD_SHARE else self.cornell
            frame = pool[rng.integers(len(pool))]
            support = dominant_plane(frame.inverse_depth * (frame.instances == 0))
            pasted, upright = rng.choice([0, 0, 1, 2, 4, 6, 9]), 0.7 if pool is self.osd else 0.2
        else:
            scene = scenes.random_scene(rng, self.library)
            frame, support = camera.photograph(rng, scene, self.materials)
            pasted = rng.choice([0, 2, 5]) if 0 < len(scene.bodies) < 11 and scene.elevation > 0.5 else 0
            upright = 0.2 if scene.elevation < 1 else 0
        for _ in range(pasted):
            cutouts = self.upright if rng.random() < upright else self.lying
            frame = real.with_cutout(rng, frame, support, cutouts[rng.integers(len(cutouts))])
        return frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("meshes", type=Path, help="a folder of PLY meshes of tools, in metres")
    add("photographs", type=Path, help="a folder of grey JPEG photographs, for textures")
    add("cornell", type=Path, help="the Cornell Grasping Dataset; only train.txt's frames are read")
    add("osd", type=Path, help="the Object Segmentation Database; only its `learn` frames are read")
    add("output", type=Path, help="the folder to write; frames that it has already are kept")
    add("--count", type=int, default=40000, help="frames")
    add("--seed", type=int, default=1)
    add("--held-out", action="store_true", help="use the sixth of the `learn` frames that is otherwise left out")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    arguments.output.mkdir(parents=True, exist_ok=True)
    generator = Generator(arguments)
    for index in trange(arguments.count, unit="frame", mininterval=10):
        stem = arguments.output / f"{index:05d}"
        if not Path(f"{stem}_instances.png").exists():
            frames.write(stem, generator.frame(np.random.default_rng([arguments.seed, index])))


if __name__ == "__main__":
    main()

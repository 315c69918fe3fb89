"""Adds the frames of a ROS 1 or ROS 2 bag to a map, as keyframes. Run it again to resume."""

import argparse
import dataclasses
import sys
from typing import Any

import numpy as np

from . import ros
from ._encoding import Path
from .client import Client
from .errors import Error
from .geometry import Floats, angle_between


@dataclasses.dataclass
class Options:
    """Each is also a flag of the command."""

    image: str | None = dataclasses.field(default=None, metadata={"help": "the topic of images"})
    depth: str | None = dataclasses.field(default=None, metadata={"help": "the topic of depth, or none"})
    camera_info: str | None = dataclasses.field(default=None, metadata={"help": "the images' camera_info topic"})
    camera: str | None = dataclasses.field(default=None, metadata={"help": "a stored camera, in its place"})
    rectified: str = dataclasses.field(default="auto", metadata={"choices": ros.RECTIFIED})
    depth_scale: float | None = dataclasses.field(default=None, metadata={"help": "metres per count", "type": float})
    poses: str = dataclasses.field(default="tf", metadata={"help": "tf, a topic of odometry or poses, or none"})
    map_frame: str | None = dataclasses.field(default=None, metadata={"help": "by default map, or that topic's frame"})
    base_frame: str = dataclasses.field(default="base_link", metadata={"help": "the frame that such a topic tracks"})
    distance: float = dataclasses.field(default=0.25, metadata={"help": "metres between keyframes", "type": float})
    angle: float = dataclasses.field(default=0.25, metadata={"help": "or radians between them", "type": float})
    interval: float = dataclasses.field(
        default=1, metadata={"help": "seconds between them, without poses", "type": float}
    )


@dataclasses.dataclass
class Summary:
    keyframes: list[str] = dataclasses.field(default_factory=list)  # their ids
    has_depth: bool = False
    images: int = 0
    without_pose: int = 0
    without_depth: int = 0

    def __str__(self) -> str:
        depth = "with depth" if self.has_depth else "without depth, so queries will give no metric pose"
        left_out = f"{self.without_pose} had no pose, and {self.without_depth} no depth"
        return f"{len(self.keyframes)} keyframes {depth}. Of {self.images} images, {left_out}."


def _is_due(options: Options, last: tuple[int, Floats | None] | None, time: int, pose: Floats | None) -> bool:
    if last is None:
        return True
    if pose is None or last[1] is None:
        return time - last[0] >= options.interval * 1e9
    moved = float(np.linalg.norm(pose[:3, 3] - last[1][:3, 3]))
    return moved >= options.distance or angle_between(last[1], pose) >= options.angle


def build_map(client: Client, path: Path, name: str, options: Options | None = None) -> Summary:
    """Creates the map if need be. A progress bar shows if stderr is a terminal."""
    from tqdm import tqdm

    from .bag import open_bag

    options = options or Options()
    with open_bag(path) as bag:
        topics = bag.choose_topics(options.image, options.depth, options.camera_info)
        optical, tree, map_frame = ros.frame_of(bag.first(topics.image)), None, ""
        if options.poses != "none":
            topic = None if options.poses == "tf" else options.poses
            tree = bag.transforms(topic, options.base_frame)
            map_frame = (options.map_frame or (ros.frame_of(bag.first(topic)) if topic else "map")).lstrip("/")
            if tree.ancestors(map_frame)[-1] != tree.ancestors(optical)[-1]:
                raise ValueError(
                    f"no transforms lead from {map_frame!r} to the camera, whose frames are "
                    f"{' < '.join(tree.ancestors(optical))}; give one of those as --map-frame, or use --poses"
                )
        camera, camera_name = None, options.camera
        if camera_name:
            camera = client.get_camera(camera_name)
        elif topics.depth and topics.camera_info:
            rectified = ros.is_rectified(topics.image, options.rectified)
            camera = ros.camera_from(client, bag.first(topics.camera_info), rectified)
            camera_name = client.ensure_camera(camera, "ros")
        elif topics.depth:
            raise ValueError("depth needs a camera_info; give --camera-info, --camera, or --depth none")

        client.create_map(name)
        summary, last = Summary(has_depth=bool(topics.depth)), None
        with tqdm(bag.frames(topics), name, bag.count(topics.image), unit="image", disable=None) as progress:
            for image, depth in progress:
                time = ros.nanoseconds(image.header.stamp)
                pose = tree.lookup(map_frame, optical, time) if tree else None
                summary.images += 1
                if tree and pose is None:
                    summary.without_pose += 1
                elif topics.depth and depth is None:
                    summary.without_depth += 1
                elif _is_due(options, last, time, pose):
                    frame: dict[str, Any] = (
                        ros.frame_arguments(image, depth, camera, options.depth_scale)
                        if camera and depth
                        else ros.image_arguments(image)
                    )
                    added = client.add_keyframe(
                        name,
                        **frame,
                        camera=camera_name,
                        pose=pose,
                        metadata={"stamp": f"{time // 10**9}.{time % 10**9:09}"},
                        idempotency_key=f"bag-{bag.name}-{topics.image[-160:]}-{time}",
                    )
                    summary.keyframes.append(added.id)
                    progress.set_postfix(keyframes=len(summary.keyframes), refresh=False)
                    last = time, pose
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", help="a .bag file, a ROS 2 bag's folder, or its .mcap or .db3 file")
    parser.add_argument("map", help="the map's name")
    parser.add_argument("--url", default="http://localhost:8470", help="the daemon, whose token is $PERCEPT_TOKEN")
    parser.add_argument("--ca-file", help="the certificate to trust")
    for field in dataclasses.fields(Options):
        parser.add_argument("--" + field.name.replace("_", "-"), default=field.default, **field.metadata)
    flags = vars(parser.parse_args())
    try:
        client = Client(flags.pop("url"), ca_file=flags.pop("ca_file"))
        summary = build_map(client, flags.pop("bag"), flags.pop("map"), Options(**flags))
    except ModuleNotFoundError as error:
        sys.exit(f"{parser.prog}: {error.name} is missing; install this package with its extra `bags`")
    except (Error, OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")
    except KeyboardInterrupt:
        sys.exit(f"{parser.prog}: stopped; run it again to resume")
    if not summary.keyframes:
        sys.exit(f"{parser.prog}: {summary}")
    print(summary)


if __name__ == "__main__":
    main()

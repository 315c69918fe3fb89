"""Posts aligned frames from a RealSense camera until Ctrl-C. Usage: realsense.py URL"""

import sys
from typing import Any

import pyrealsense2 as rs

from client import Percept, describe


def post_frames(percept: Percept, frames: Any) -> Any:
    colour, depth = frames.get_color_frame(), frames.get_depth_frame()
    # Depth has been aligned to colour, so the colour camera's intrinsics are the ones that hold.
    lens = colour.profile.as_video_stream_profile().intrinsics
    size = f"{lens.width},{lens.height}"
    return percept.post(
        "/v1/grasps",
        {"image": bytes(colour.get_data()), "depth": bytes(depth.get_data())},
        image_format="rgb8",
        image_size=size,
        depth_format="16UC1",
        depth_size=size,
        depth_scale=depth.get_units(),
        intrinsics=f"{lens.fx},{lens.fy},{lens.ppx},{lens.ppy}",
    )


def main() -> None:
    percept, pipeline, config = Percept(sys.argv[1]), rs.pipeline(), rs.config()
    config.enable_stream(rs.stream.color, 640, 480, rs.format.rgb8, 30)
    config.enable_stream(rs.stream.depth, 640, 480, rs.format.z16, 30)
    pipeline.start(config)
    to_colour = rs.align(rs.stream.color)
    try:
        while True:
            print(describe(post_frames(percept, to_colour.process(pipeline.wait_for_frames()))))
    finally:
        pipeline.stop()


if __name__ == "__main__":
    main()

"""Posts aligned frames from a RealSense camera until Ctrl-C. Usage: realsense.py URL"""

import functools
import json
import sys
import zlib
from typing import Any

import pyrealsense2 as rs

from client import Percept, describe


def camera_of(lens: Any) -> dict[str, object]:
    camera = {"width": lens.width, "height": lens.height, "intrinsics": [lens.fx, lens.fy, lens.ppx, lens.ppy]}
    models = rs.distortion
    if lens.model == models.kannala_brandt4:
        camera["distortion"] = {"model": "equidistant", "coefficients": list(lens.coeffs)[:4]}
    # Whatever their names say, the coefficients of all three are plumb_bob's.
    elif lens.model in (models.brown_conrady, models.modified_brown_conrady, models.inverse_brown_conrady):
        camera["distortion"] = {"model": "plumb_bob", "coefficients": list(lens.coeffs)}
    elif lens.model != models.none:
        sys.exit(f"perceptd has no lens model like {lens.model}")
    return camera


@functools.cache
def stored(percept: Percept, camera: str) -> str:
    """Stores a camera's JSON once, under a name of its own, so that no other camera is replaced."""
    name = f"realsense-{zlib.crc32(camera.encode()):08x}"
    percept.put(f"/v1/cameras/{name}", camera)
    return name


def post_frames(percept: Percept, frames: Any) -> Any:
    colour, depth = frames.get_color_frame(), frames.get_depth_frame()
    # Depth has been aligned to colour, so the colour camera's lens is the one that holds.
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
        camera=stored(percept, json.dumps(camera_of(lens))),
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

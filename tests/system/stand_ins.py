"""Runs an example with stand-ins for the RealSense library and for ROS 2, which give the sample frame once.

Usage: stand_ins.py EXAMPLE [ARGUMENT]...
"""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace as Thing
from unittest import mock

import numpy as np
from PIL import Image

from daemon import SAMPLES

COLOUR, DEPTH = (np.asarray(Image.open(SAMPLES / name)) for name in ("table.jpg", "table-depth.png"))
D455_LENS = [-0.056, 0.066, -0.0004, 0.0005, -0.021]


def realsense():
    library = mock.Mock()
    library.pipeline().wait_for_frames.side_effect = [None, SystemExit]
    frames = library.align().process()
    frames.get_color_frame().get_data.return_value = COLOUR
    lens = Thing(width=640, height=480, fx=525, fy=525, ppx=319.5, ppy=239.5, coeffs=D455_LENS)
    lens.model = library.distortion.inverse_brown_conrady
    frames.get_color_frame().profile.as_video_stream_profile().intrinsics = lens
    frames.get_depth_frame.return_value = Thing(get_data=lambda: DEPTH * 4, get_units=lambda: 0.00025)
    return {"pyrealsense2": library}


def ros():
    def image(pixels, encoding):
        rows = np.pad(pixels.reshape(480, -1).view(np.uint8), ((0, 0), (0, 8)))
        return Thing(header="h", width=640, height=480, encoding=encoding, step=rows.shape[1], data=rows.tobytes())

    rclpy, filters = mock.Mock(), mock.Mock()
    frame = image(COLOUR, "rgb8"), image(DEPTH, "16UC1"), Thing(p=[525, 0, 319.5, 0, 0, 525, 239.5, 0, 0, 0, 1, 0])
    rclpy.spin.side_effect = lambda _: filters.ApproximateTimeSynchronizer().registerCallback.call_args[0][0](*frame)
    rclpy.create_node().create_publisher().publish.side_effect = print
    geometry = Thing(Point=Thing, Pose=Thing, PoseStamped=Thing, Quaternion=Thing)
    return {
        "rclpy": rclpy,
        "rclpy.qos": rclpy,
        "message_filters": filters,
        "geometry_msgs.msg": geometry,
        "sensor_msgs.msg": mock.Mock(),
    }


if __name__ == "__main__":
    sys.modules |= realsense() | ros()
    sys.argv, sys.path[0] = sys.argv[1:], str(Path(sys.argv[1]).parent)
    runpy.run_path(sys.argv[0], run_name="__main__")

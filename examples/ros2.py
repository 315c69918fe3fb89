"""Publishes the best grasp of each aligned ROS 2 frame on the topic `grasp`. Usage: ros2.py URL [--ros-args ...]"""

import sys
from typing import Any

import message_filters
import rclpy
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image

from client import Percept

PIXEL_BYTES = {"rgb8": 3, "bgr8": 3, "mono8": 1, "16UC1": 2, "32FC1": 4}


def pixels(message: Any) -> bytes:
    """Without the padding that a row may have."""
    data, row = bytes(message.data), message.width * PIXEL_BYTES[message.encoding]
    return b"".join(data[start : start + row] for start in range(0, message.height * message.step, message.step))


def best_grasp(percept: Percept, image: Any, depth: Any, info: Any) -> Any:
    answer = percept.post(
        "/v1/grasps",
        {"image": pixels(image), "depth": pixels(depth)},
        image_format=image.encoding,
        image_size=f"{image.width},{image.height}",
        depth_format=depth.encoding,
        depth_size=f"{depth.width},{depth.height}",
        depth_scale=0.001 if depth.encoding == "16UC1" else 1,  # ROS's conventions
        intrinsics=f"{info.p[0]},{info.p[5]},{info.p[2]},{info.p[6]}",  # P holds for rectified pictures
        count=1,
    )
    return next(iter(answer["grasps"]), None)


def main() -> None:
    rclpy.init()
    node, percept = rclpy.create_node("percept_grasps"), Percept(sys.argv[1])
    publisher = node.create_publisher(PoseStamped, "grasp", 1)

    def on_frame(image: Any, depth: Any, info: Any) -> None:
        if grasp := best_grasp(percept, image, depth, info):
            x, y, z = map(float, grasp["position"])
            turn = Quaternion(**{name: float(value) for name, value in grasp["orientation"].items()})
            # The image's optical frame has perceptd's axes.
            publisher.publish(
                PoseStamped(header=image.header, pose=Pose(position=Point(x=x, y=y, z=z), orientation=turn))
            )

    topics = ((Image, "image"), (Image, "depth"), (CameraInfo, "camera_info"))
    inputs = [
        message_filters.Subscriber(node, kind, name, qos_profile=qos_profile_sensor_data) for kind, name in topics
    ]
    frames = message_filters.ApproximateTimeSynchronizer(inputs, queue_size=2, slop=0.02)
    frames.registerCallback(on_frame)
    rclpy.spin(node)


if __name__ == "__main__":
    main()

"""Publishes the best grasp of each aligned ROS 2 frame on the topic `grasp`. Usage: ros2.py URL [--ros-args ...]

It is a start for a node of your own. The package in clients/ros2 serves every task.
"""

import sys
from typing import Any

import message_filters
import rclpy
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image

import percept
from percept import ros


def main() -> None:
    rclpy.init()
    node, client = rclpy.create_node("percept_grasps"), percept.Client(sys.argv[1])
    publisher = node.create_publisher(PoseStamped, "grasp", 1)

    def on_frame(image: Any, depth: Any, info: Any) -> None:
        intrinsics = [info.p[0], info.p[5], info.p[2], info.p[6]]  # P holds for rectified pictures
        try:
            frame = ros.image_arguments(image) | ros.depth_arguments(depth)
            grasps = client.grasps(**frame, intrinsics=intrinsics, count=1).grasps
        except (percept.Error, ValueError) as error:
            node.get_logger().warning(str(error), throttle_duration_sec=5)
            return
        if grasps:
            best = grasps[0].to_dict()
            x, y, z = best["position"]
            pose = Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(**best["orientation"]))
            publisher.publish(PoseStamped(header=image.header, pose=pose))  # the optical frame has perceptd's axes

    topics = ((Image, "image"), (Image, "depth"), (CameraInfo, "camera_info"))
    inputs = [
        message_filters.Subscriber(node, kind, name, qos_profile=qos_profile_sensor_data) for kind, name in topics
    ]
    frames = message_filters.ApproximateTimeSynchronizer(inputs, queue_size=2, slop=0.02)
    frames.registerCallback(on_frame)
    rclpy.spin(node)


if __name__ == "__main__":
    main()

"""A ROS 2 node that gives a camera's frames to perceptd."""

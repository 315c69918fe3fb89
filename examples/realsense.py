"""Prints the best grasp in each frame of a RealSense camera, until Ctrl-C. Usage: realsense.py URL"""

import sys

import percept
from client import describe
from percept.realsense import RealSense

if __name__ == "__main__":
    with percept.Client(sys.argv[1]) as client, RealSense(client) as camera:
        while True:
            print(describe(client.grasps(**camera.frame())))

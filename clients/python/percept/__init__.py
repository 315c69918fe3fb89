"""A client for perceptd. Lengths are in metres, and angles in radians.

import percept
client = percept.Client("http://localhost:8470")
answer = client.grasps(image=rgb, depth=depth, intrinsics=[525, 525, 319.5, 239.5], depth_scale=0.001)
"""

from . import models
from .client import Client
from .errors import Error, Problem, Timeout, Unreachable

__all__ = ["Client", "Error", "Problem", "Timeout", "Unreachable", "models"]

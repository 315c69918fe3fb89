"""The RealSense feed, on librealsense itself."""

from datetime import UTC, datetime

import numpy as np
import pytest

import percept
from daemon import ok
from percept.realsense import RealSense
from software_realsense import D455_LENS, plugged_in

pytestmark = pytest.mark.uninstrumented


def test_frames_are_aligned_scaled_and_new(server, sample):
    client = percept.Client(server.url)
    with plugged_in(), RealSense(client) as camera:
        answer = client.grasps(**camera.frame())
        asked = datetime.now(UTC)
        # More than the library has buffers for.
        frames = [camera.frame() for _ in range(20)]
    expected = ok(server.grasps(**sample))["grasps"][0]["position"]
    assert min(np.linalg.norm(grasp.position - expected) for grasp in answer.grasps) < 0.003
    assert frames[0]["captured_at"] > datetime.fromisoformat(answer.captured_at)
    assert frames[1]["captured_at"] > asked


def test_the_camera_keeps_its_distortion_and_a_mounting_that_is_added(server):
    client = percept.Client(server.url)
    with plugged_in(D455_LENS), RealSense(client) as camera:
        stored = client.get_camera(camera.camera)
    assert (stored.distortion.model, stored.distortion.coefficients) == ("plumb_bob", pytest.approx(D455_LENS))
    mounting = {"parent": "base", "position": [0, 0, 1], "orientation": {"x": 1, "y": 0, "z": 0, "w": 0}}
    client.put_camera(camera.camera, stored.to_dict() | {"mounting": mounting})
    with plugged_in(D455_LENS), RealSense(client) as again:
        assert client.get_camera(again.camera).mounting.to_dict() == mounting

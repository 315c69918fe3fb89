"""What the Python package adds to a request, beside a prepared form on a bare connection."""

import io
import sys
import time

import numpy as np
from PIL import Image

from daemon import ROOT, Daemon
from timing import grasp_frame, poster, report

sys.path.append(str(ROOT / "clients/python"))
import percept

ROUNDS = 60


def compare(daemon, label, bare, ours):
    """By processor time, which a busy machine hardly stretches, and by the clock, which also shows any waiting."""
    clocks = (time.CLOCK_PROCESS_CPUTIME_ID, ~daemon.process.pid << 3 | 2, time.CLOCK_MONOTONIC)  # the second: its CPU

    def milliseconds(action):
        began = np.array([time.clock_gettime(clock) for clock in clocks])
        action()
        return 1000 * ([time.clock_gettime(clock) for clock in clocks] - began)

    rounds = np.array([[milliseconds(bare), milliseconds(ours)] for _ in range(ROUNDS + 2)])[2:]
    (bare_ms, served_ms, _), (our_ms, _, _) = np.median(rounds, axis=0)
    report(f"{label}: the bare request's processor time", bare_ms + served_ms, "ms")
    report("  what the package adds", our_ms - bare_ms, "ms")
    report("  as a share", 100 * (our_ms - bare_ms) / (bare_ms + served_ms), "%")
    report("  by the clock, over the bare request", rounds[:, 1, 2] / rounds[:, 0, 2], "x")


def run(folder, data):
    files = grasp_frame(data)
    arrays = files | {part: np.asarray(Image.open(io.BytesIO(files[part]))) for part in ("image", "depth")}
    raw = files | {part: arrays[part].tobytes() for part in ("image", "depth")}
    raw |= {"image_format": "rgb8", "depth_format": "16UC1", "image_size": "640,480", "depth_size": "640,480"}
    with Daemon(folder, "--threads", 1) as daemon, percept.Client(daemon.url) as client:
        compare(daemon, "grasps from files", poster(daemon, "/v1/grasps", **files), lambda: client.grasps(**files))
        compare(daemon, "grasps from arrays", poster(daemon, "/v1/grasps", **raw), lambda: client.grasps(**arrays))
        compare(
            daemon, "segments from arrays", poster(daemon, "/v1/segments", **raw), lambda: client.segments(**arrays)
        )

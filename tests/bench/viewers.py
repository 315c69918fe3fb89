"""Grasp throughput with and without 50 viewers on the event stream, taking turns.

Run it on a quiet machine with `make -C build bench-viewers`. The robots and the viewers share the daemon's cores.
"""

import selectors
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from daemon import KINECT, SAMPLES, Daemon
from timing import poster, report

ROBOTS, VIEWERS, SECONDS, ROUNDS = 4, 50, 4, 7


def watch(daemon, count, stop):
    """Gives the fewest events that any viewer got."""
    selector, events = selectors.DefaultSelector(), [0] * count
    for index in range(count):
        viewer = daemon.connect()
        viewer.sendall(b"GET /v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        selector.register(viewer, selectors.EVENT_READ, index)
    while not stop.is_set():
        for key, _ in selector.select(0.05):
            events[key.data] += key.fileobj.recv(1 << 20).count(b"\ndata: ")
    for key in list(selector.get_map().values()):
        key.fileobj.close()
    return min(events, default=0)


def throughput(daemon, posts, viewers):
    def keep_posting(post):
        count = 0
        while time.perf_counter() < began + SECONDS:
            count += bool(post())
        return count

    stop = threading.Event()
    with ThreadPoolExecutor(ROBOTS + 1) as threads:
        seen, began = threads.submit(watch, daemon, viewers, stop), time.perf_counter()
        answers = sum(threads.map(keep_posting, posts))
        rate = answers / (time.perf_counter() - began)
        time.sleep(0.3)
        stop.set()
    assert not viewers or seen.result() >= 0.97 * answers
    return rate


def main():
    frame = {"image": (SAMPLES / "table.jpg").read_bytes(), "depth": (SAMPLES / "table-depth.png").read_bytes()}
    with tempfile.TemporaryDirectory() as name, Daemon(Path(name)) as daemon:
        posts = [poster(daemon, "/v1/grasps", **frame, intrinsics=KINECT, depth_scale=0.001) for _ in range(ROBOTS)]
        alone, watched = np.array([[throughput(daemon, posts, n) for n in (0, VIEWERS)] for _ in range(ROUNDS)]).T
    report("grasps with no viewer", alone, "/s")
    report(f"grasps with {VIEWERS} viewers", watched, "/s")
    report("the second over the first", watched / alone, "x")


if __name__ == "__main__":
    main()

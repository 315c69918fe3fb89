"""A query with its pose, in a real room that is mapped among 10,000 keyframes. All times are the processor's.

The other keyframes are noisy copies of another room's, without depth.
"""

import subprocess
import time
from pathlib import Path

import numpy as np

import graphs
from daemon import BUILD, ROOT, Daemon, ok
from timing import poster, report

NEEDS_DATA = True
SIZE = 10000
LENS = {"intrinsics": "525,525,320,240"}


def own_ms(action):
    began = time.process_time()
    action()
    return 1000 * (time.process_time() - began)


def daemon_ms(daemon, action):
    def spent():
        tasks = Path(f"/proc/{daemon.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks)

    began = spent()
    answer = action()
    return (spent() - began) / 1e6, answer


def run(folder, data):
    room, model, path = data / "rooms/redkitchen", ROOT / "models/place-dinov2", folder / "state/maps/site.db"
    (folder / "models").mkdir()
    (folder / "models" / model.name).symlink_to(model)
    flags = ("--threads", 1, "--models", folder / "models")
    with Daemon(folder, *flags) as daemon:
        ok(daemon.put("/v1/maps/site"), 201)
    empty, lines = path.stat().st_size, (room / "map/poses.txt").read_text().splitlines()
    with Daemon(folder, *flags) as daemon:
        for name, *pose in map(str.split, lines):
            image, depth = ((room / "map" / f"{name}{suffix}").read_bytes() for suffix in (".jpg", "_depth.png"))
            fields = {"image": image, "depth": depth, "depth_scale": 0.001, "pose": pose}
            ok(daemon.post_frame("/v1/maps/site/keyframes", **fields, **LENS), 201)
    report("a keyframe with depth", (path.stat().st_size - empty) / len(lines) / 1000, "kB")
    others = sorted((data / "rooms/fr1_desk_rpy/map").glob("*.jpg"))
    subprocess.run([BUILD / "tests/bench/fill_map", model, path, str(SIZE), *others], check=True)
    yardstick, rows = graphs.on_onnx_runtime(graphs.vgg16(folder)), []
    yardstick()
    with Daemon(folder, *flags) as daemon:
        for query in sorted((room / "query").glob("*.jpg"))[::2]:
            ours, answer = daemon_ms(daemon, poster(daemon, "/v1/maps/site/query", image=query.read_bytes(), **LENS))
            rows.append([ours, own_ms(yardstick), answer["pose"] is not None])
    ours, theirs, posed = np.array(rows).T
    report(f"a query, of which {posed.sum():.0f} of {len(posed)} got a pose", ours, "ms")
    report("  over the time of VGG16 to conv4_3", ours / theirs, "x")

"""Time and memory for a frame of ten times the usual pixels, over those for the usual frame."""

import functools
import io

import numpy as np
from PIL import Image

from daemon import SAMPLES, Daemon, encoded, ok
from timing import in_turns, median_ms, peak_mib, poster, report

TABLE, TOOLS = ("table.jpg", "table-depth.png", 525), (None, "tools-depth.png", 575)
REQUESTS = {
    "/v1/grasps": (TABLE, {}),
    "/v1/picks": (TOOLS, {}),
    "/v1/affordances": (TOOLS, {}),
    "/v1/segments": (("table.jpg", None, 0), {"model": "lmo"}),
    "/v1/poses": (TABLE, {"object": "block"}),
    "/v1/collisions": (("door.jpg", None, 0), {"range": 0.108, "model": "cell"}),
    "/v1/maps/site/query": (("table.jpg", None, 0), {}),
}


def enlarged(name, zoom, way):
    picture = Image.open(io.BytesIO((SAMPLES / name).read_bytes()))
    return picture.resize((round(picture.width * zoom), round(picture.height * zoom)), way)


def frame(image, depth, focal, zoom):
    fields = {"image": encoded(enlarged(image, zoom, Image.BICUBIC), "JPEG", quality=92)} if image else {}
    if depth:
        counts = enlarged(depth, zoom, Image.NEAREST)
        intrinsics = [focal * zoom, focal * zoom, (counts.width - 1) / 2, (counts.height - 1) / 2]
        fields |= {"depth": encoded(counts), "intrinsics": intrinsics, "depth_scale": 0.001}
    return fields


def request_mib(folder, path, fields):
    """How far one request raises a new daemon's peak, from what it held before."""
    with Daemon(folder, "--threads", 1) as daemon:
        with open(f"/proc/{daemon.process.pid}/clear_refs", "w") as marks:
            marks.write("5")
        before = peak_mib(daemon.process.pid)
        ok(daemon.post_frame(path, **fields))
        return peak_mib(daemon.process.pid) - before


def run(folder, data):
    with Daemon(folder) as daemon:
        ok(daemon.put("/v1/objects/block?unit=mm", data=(SAMPLES / "block.obj").read_bytes()), 201)
        ok(daemon.put("/v1/maps/site"), 201)
        ok(daemon.post_frame("/v1/maps/site/keyframes", image=(SAMPLES / "table.jpg").read_bytes()), 201)
    for path, (sample, options) in REQUESTS.items():
        forms = [frame(*sample, zoom) | options for zoom in (1, np.sqrt(10))]
        with Daemon(folder, "--threads", 1) as daemon:
            usual, large = in_turns(
                [functools.partial(median_ms, poster(daemon, path, **form), 1) for form in forms], 3
            )
        report(f"{path}: time", large / usual, "x")
        usual, large = (request_mib(folder, path, form) for form in forms)
        report(f"  memory, of {large:.0f} MiB", large / usual, "x")

"""Fails each allocation, and each write to a database, in turn. With --long it is each; otherwise a seeded few.

A request then gives its usual answer or fails as the server's fault, and what was acknowledged is there after a kill.
Under the sanitizers, the daemon's clean exit shows that nothing leaked.
"""

import contextlib
import itertools
import mmap
import random
import shutil
import struct

import cv2
import numpy as np
import pytest
import requests
from PIL import Image

from daemon import BUILD, ROOT, SAMPLES, Daemon, encoded, ok
from segmenters import write_by_colour
from stores import MIDDLE
from tiny_place import Map, place

ALLOCATION, WRITE = 0, 1
NEVER, FEW = 2**60, 10
VARYING = {"id", "timing_ms", "links", "created_at"}
BLOCK = (SAMPLES / "block.obj").read_bytes()
CAMERA = {"width": 160, "height": 120, "intrinsics": [131.25, 131.25, 79.5, 59.5], "depth_scale": 0.001}


def quarter(name):
    return np.asarray(Image.open(SAMPLES / name))[1::4, 1::4]


def turned_jpeg():
    tags = Image.Exif()
    tags[0x0112] = 6
    return encoded(quarter("table.jpg"), "JPEG", exif=tags)


TABLE = {"image": encoded(quarter("table.jpg"), "JPEG"), "depth": encoded(quarter("table-depth.png")), "camera": "c"}
TOOLS = {"depth": encoded(quarter("tools-depth.png"), "TIFF"), "camera": "c"}
DOOR = encoded(cv2.resize(np.asarray(Image.open(SAMPLES / "door.jpg")), (448, 320), interpolation=cv2.INTER_AREA))

READS = {
    "grasps": lambda d: d.grasps(**TABLE, gripper="g", count=1, include="overlay"),
    "segments": lambda d: d.segments(image=turned_jpeg(), crf="true", include="labels", min_area=2000),
    "affordances": lambda d: d.post_frame("/v1/affordances", **TOOLS, model="sparse-crf", min_score=0.95),
    "picks": lambda d: d.post_frame("/v1/picks", **TOOLS, count=1),
    "poses": lambda d: d.post_frame("/v1/poses", **TABLE, object="block", count=1, roi="0,0,160,120"),
    "collisions": lambda d: d.post_frame("/v1/collisions", image=DOOR, range=0.108, model="cell"),
    "query": lambda d: d.site.ask(place(1), count=2, include="overlay"),
    "keyframe": lambda d: d.get("/v1/maps/site/keyframes/1"),
    "export": lambda d: d.get("/v1/maps/site/file"),
    "cameras": lambda d: d.get("/v1/cameras"),
}


class FaultyDaemon(Daemon):
    def __init__(self, folder, models):
        (folder / "faults").write_bytes(struct.pack("2q", NEVER, NEVER))
        with (folder / "faults").open("r+b") as file:
            self.countdowns = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        environment = {"LD_PRELOAD": str(BUILD / "tests/faults/.libs/inject.so"), "PERCEPT_FAULTS": str(file.name)}
        environment["ASAN_OPTIONS"] = "exitcode=99:verify_asan_link_order=0"
        super().__init__(folder, "--models", models, "--threads", 2, "--history-mib", 8, environment=environment)

    def attempt(self, kind, position, send):
        """The reply, or None for a dropped connection; and how many calls of that kind it made."""
        self.countdowns[kind], reply = position, None
        with contextlib.suppress(requests.ConnectionError):
            reply = send()
        calls, self.countdowns[kind] = position - self.countdowns[kind], NEVER
        assert self.process.poll() is None, (position, self.log[-3000:])
        assert reply is None or reply.ok or reply.status_code >= 500, (position, reply.text)
        return reply, calls

    def each_fault(self, kind, send, is_long, reset=lambda: None):
        """Gives the reply for each fault. `send` is called once before, with none."""
        reset()
        _, calls = self.attempt(kind, NEVER, send)
        assert calls > 0
        positions = range(calls) if is_long else sorted(random.Random(calls).sample(range(calls), min(calls, FEW)))
        print(f"{len(positions)} faults")
        for position in positions:
            reset()
            yield position, self.attempt(kind, position, send)[0]


@pytest.fixture(scope="module")
def models(tmp_path_factory, tiny_models):
    folder = tmp_path_factory.mktemp("models")
    for name in ("grasp-resnet", "affordance-resnet", "sparse-crf", "cell"):
        (folder / name).symlink_to(ROOT / "models" / name)
    shutil.copytree(tiny_models / "tiny", folder / "tiny")
    write_by_colour(folder / "colours", 2)
    return folder


def furnish(daemon):
    ok(daemon.put("/v1/cameras/c", json=CAMERA), 201)
    ok(daemon.put("/v1/grippers/g", json={"max_opening": 0.1}), 201)
    ok(daemon.put("/v1/objects/block?unit=mm", data=BLOCK), 201)
    daemon.site = Map(daemon)
    for seed in range(3):
        daemon.site.add(place(seed), label=seed, pose=f"{seed},0,0,0,0,0")


def steady(reply):
    if reply.headers["Content-Type"] != "application/json":
        return len(reply.content)
    return {key: value for key, value in reply.json().items() if key not in VARYING}


@pytest.mark.parametrize("name", READS)
def test_an_answer_is_whole_or_refused(tmp_path, models, name, is_long):
    with FaultyDaemon(tmp_path, models) as daemon:
        furnish(daemon)
        assert READS[name](daemon).ok
        expected, failures = steady(READS[name](daemon)), 0
        for position, reply in daemon.each_fault(ALLOCATION, lambda: READS[name](daemon), is_long):
            failures += not reply
            assert not reply or steady(reply) == expected, position
        assert failures > 0
        assert steady(READS[name](daemon)) == expected


class Writes:
    """Each makes a change that is told apart by its number, and says whether that change is there."""

    def __init__(self, daemon):
        self.daemon, self.file = daemon, daemon.site.export()

    def camera(self, n):
        reply = self.daemon.put(f"/v1/cameras/c{n}", json=CAMERA)
        return reply, lambda d: d.get(f"/v1/cameras/c{n}").ok

    def object(self, n):
        reply = self.daemon.put(f"/v1/objects/o{n}?unit=mm", data=BLOCK)
        return reply, lambda d: d.get(f"/v1/objects/o{n}").json().get("triangles") == 12

    def view(self, n):
        reply = self.daemon.post_frame(f"/v1/objects/v{n}/views", image=place(100 + n), mask=MIDDLE)
        return reply, lambda d: d.get(ok(d.get(f"/v1/objects/v{n}/views"))["views"][0]["links"]["image"]).ok

    def keyframe(self, n):
        fields = {"image": place(100 + n), "label": f"n{n}", "pose": f"{9 * n},9,0,0,0,0", "metadata": "[1]"}
        reply = self.daemon.post_frame("/v1/maps/site/keyframes", **fields)
        return reply, lambda d: Map(d).query(place(100 + n))["candidates"][0]["label"] == f"n{n}"

    def map(self, n):
        reply = self.daemon.put("/v1/maps/new")
        return reply, lambda d: ok(d.get("/v1/maps/new"))["keyframes"] == 0

    def replacement(self, n):
        reply = self.daemon.put("/v1/maps/site/file?replace=true", data=self.file)
        return reply, lambda d: Map(d).match(place(1)) == "2"


@pytest.mark.parametrize("kind", [ALLOCATION, WRITE], ids=["allocation", "write"])
@pytest.mark.parametrize("name", ["camera", "object", "view", "keyframe", "map", "replacement"])
def test_what_is_acknowledged_is_kept(tmp_path, models, name, kind, is_long):
    numbers, promises = itertools.count(), []

    def send():
        reply, is_there = getattr(writes, name)(next(numbers))
        promises.extend([is_there] if reply.ok else [])
        return reply

    with FaultyDaemon(tmp_path, models) as daemon:
        furnish(daemon)
        writes, failures = Writes(daemon), 0
        for position, reply in daemon.each_fault(kind, send, is_long, lambda: daemon.request("DELETE", "/v1/maps/new")):
            failures += not reply
            assert not reply or promises[-1](daemon), position
            assert send().ok, position
            assert Map(daemon).match(place(1)) == "2", position
        assert failures > 0
        assert send().ok
        if kind == WRITE:
            daemon.process.kill()
    with Daemon(tmp_path, "--models", models) as daemon:
        assert all(is_there(daemon) for is_there in promises)

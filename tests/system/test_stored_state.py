"""Every version opens, whole, what an earlier one stored.

Each folder of tests/stored was written by the version that it is named for, and never changes. Its replies.json holds
what that version answered. A later one may add fields, but must keep these.
"""

import hashlib
import json
import shutil

import pytest

from daemon import ROOT, SAMPLES, Daemon, ok
from tiny_place import Map


def holds(found, expected):
    if isinstance(expected, dict):
        return isinstance(found, dict) and all(key in found and holds(found[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return isinstance(found, list) and len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


@pytest.fixture(params=sorted((ROOT / "tests/stored").iterdir()), ids=lambda folder: folder.name)
def daemon(request, tmp_path):
    shutil.copytree(request.param / "state", tmp_path / "state")
    with Daemon(tmp_path) as running:
        running.replies = json.loads((request.param / "replies.json").read_text())
        yield running


def test_it_reads_as_it_did(daemon):
    for path, expected in daemon.replies.items():
        reply = daemon.get(path)
        assert holds(
            ok(reply) if isinstance(expected, dict) else hashlib.sha256(reply.content).hexdigest(), expected
        ), path


def test_its_camera_gripper_and_object_work(daemon, sample):
    frame = {"depth": sample["depth"], "camera": "bench"}
    assert ok(daemon.grasps(**frame, gripper="wide", frame="robot"))["grasps"]
    assert ok(daemon.post_frame("/v1/poses", **frame, object="block"))["poses"][0]["score"] > 0.9


def test_its_map_is_searched_and_goes_on(daemon, pulled):
    site, shelf = Map(daemon), (SAMPLES / "shelf.jpg").read_bytes()
    assert site.query((SAMPLES / "table-again.jpg").read_bytes())["candidates"][0]["label"] == "Werkbank «1»"
    assert site.match(shelf) == "1024"
    retry = daemon.request("POST", site.path + "/keyframes?label=shelf", data=shelf, headers={"Idempotency-Key": "k"})
    assert (ok(retry, 201)["id"], site.add(shelf)) == ("1024", "1026")

"""Every version opens, whole, what an earlier one stored.

Each folder of tests/stored was written by the version that it is named for, and never changes. Its replies.json holds
what that version answered. A later one may add fields, but must keep these.
"""

import contextlib
import hashlib
import json
import shutil
import sqlite3

import numpy as np
import pytest

from daemon import ROOT, SAMPLES, Daemon, ok
from parts import BOX, ask, look, on_table, placed, pose, stored_mesh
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
    # It was stored with no symmetries, so its equivalent poses share the probability.
    found = ok(daemon.post_frame("/v1/poses", **frame, object="block"))["poses"][0]
    assert (found["visible"] > 0.9, found["ambiguous"], len(found["alternatives"])) == (True, True, 3)


def test_objects_of_the_first_release_keep_their_meshes_and_symmetries(tmp_path):
    """Even one of a size that would now be refused. Symmetries are not added, since answers would change."""
    shutil.copytree(ROOT / "tests/stored/0.1.0/state", tmp_path / "state")
    with contextlib.closing(sqlite3.connect(tmp_path / "state/state.db")) as database, database:
        body, mesh = database.execute("SELECT body, attachment FROM documents WHERE kind = 'object'").fetchone()
        vertices, faces = np.split(np.frombuffer(mesh, "<u4", offset=8).reshape(-1, 3), [-12])
        triangles = vertices.view("<f4")[faces]
        half_turn = pose((0, 0, np.pi), triangles.mean(axis=(0, 1)) * [2, 2, 0]).round(6).ravel().tolist()
        huge = json.loads(body) | {"name": "huge", "unit": "m", "symmetries": {"symmetries_discrete": [half_turn]}}
        database.execute("INSERT INTO documents VALUES ('object', 'huge', ?, ?)", (json.dumps(huge), mesh))
    for _ in range(2):
        with Daemon(tmp_path) as daemon:
            assert ok(daemon.get("/v1/objects"))["objects"] == [
                json.loads(body) | {"coloured": False, "symmetries_source": None},
                huge | {"coloured": False, "symmetries_source": "given"},
            ]
            assert stored_mesh(daemon, "block")[0] == pytest.approx(triangles / 1000)
            assert (stored_mesh(daemon, "huge")[0] == triangles).all()
            assert ask(daemon, "huge", look(placed(BOX, on_table()))[0])["poses"] == []


def test_its_map_is_searched_and_goes_on(daemon, pulled):
    site, shelf = Map(daemon), (SAMPLES / "shelf.jpg").read_bytes()
    assert site.query((SAMPLES / "table-again.jpg").read_bytes())["candidates"][0]["label"] == "Werkbank «1»"
    assert site.match(shelf) == "1024"
    retry = daemon.request("POST", site.path + "/keyframes?label=shelf", data=shelf, headers={"Idempotency-Key": "k"})
    assert (ok(retry, 201)["id"], site.add(shelf)) == ("1024", "1026")

"""Stored objects."""

import numpy as np
import pytest

from daemon import Daemon, npy, ok, refused
from parts import BOX, BOX_SYMMETRIES, BRACKET, INTRINSICS, add, ask, divided, look, on_table, placed, pose, stl, upload
from percept_training import meshes

SIZE = [0.12, 0.08, 0.05]


def test_a_unit_is_required_and_the_size_is_echoed_in_metres(server):
    cube = meshes.block([0, 0, 0], [100, 100, 100])
    refused(upload(server, "cube", cube, unit=None), 400, "unit", "required")
    refused(upload(server, "cube", cube, unit="furlong"), 400, "unit")
    for unit, side in (("mm", 0.1), ("cm", 1), ("in", 2.54)):
        stored = upload(server, "cube", cube, unit).json()
        assert (stored["size"], stored["diameter"]) == (
            pytest.approx([side] * 3),
            pytest.approx(side * 3**0.5, abs=1e-5),
        )
    depth, owner = look(placed(cube / 1000, on_table()))
    for scale in (0.03, 0.00002):
        assert upload(server, "cube", cube * scale).ok
        for mask in (owner == 0, None):
            answer = ask(server, "cube", depth, mask)
            assert (answer["poses"], answer["reason"]) == ([], "scale_mismatch"), (scale, mask is None)


def test_a_size_that_no_robot_handles_is_a_wrong_unit(server):
    before = upload(server, "box", BOX).json()
    refused(upload(server, "box", BOX * 1000, "m"), 400, "unit", "153 m across", "mm gives 0.153 m")
    refused(upload(server, "box", BOX, "mm"), 400, "unit", "0.000153 m across", "m gives 0.153 m")
    refused(upload(server, "box", BOX * 1e6, "mm"), 400, "unit", "scale it")
    assert ok(server.get("/v1/objects/box")) == before
    assert all(upload(server, "box", BOX * scale).ok for scale in (0.02, 30))


def test_thin_walls_survive_simplification(server):
    bars = [meshes.block([0.008 * i - 0.09, 0.002 * i - 0.07, 0], [0.008 * i - 0.086, 0.07, 0.004]) for i in range(23)]
    grate = np.concatenate([meshes.block([-0.1, 0.064, 0], [0.1, 0.076, 0.01]), *bars])
    depth, owner = look(placed(grate, pose((0.3, -0.2, 0.5), (0, 0, 0.5))))
    prior = [0, 0, 0.5, 0.3, -0.2, 0.5]
    scores = []
    for triangles in (grate, divided(grate, 3)):
        assert upload(server, "grate", triangles).ok
        scores.append(ask(server, "grate", depth, owner == 0, prior=prior)["poses"][0]["score"])
    assert min(scores) > max(0.9, scores[0] - 0.02), scores


def test_a_form_serves_as_well_as_a_bare_body(server):
    parts = {"mesh": ("box.stl", stl(BOX)), "unit": (None, "m")}
    assert server.put("/v1/objects/box", files=parts).json()["size"] == pytest.approx(SIZE)


@pytest.mark.parametrize(
    ("symmetries", "cause"),
    [
        ({"symmetries_discrete": [pose((0, 0, np.pi / 2)).ravel().tolist()]}, "off itself"),
        ({"symmetries_discrete": [pose((np.pi, 0, 0), (0, 0, 50)).ravel().tolist()]}, "unit"),
        ({"symmetries_discrete": [np.diag([-1, 1, 1, 1]).ravel().tolist()]}, "mirror"),
        ({"symmetries_discrete": [[1, 0, 0]]}, "16 numbers"),
        ({"symmetries_continuous": [{"axis": [0, 0, 1], "offset": [0, 0, 0]}]}, "off itself"),
        ({"symmetries_continuous": [{"axis": [0, 0, 0], "offset": [0, 0, 0]}]}, "direction"),
        ({"symmetry": []}, "symmetry"),
    ],
)
def test_a_false_symmetry_is_refused(server, symmetries, cause):
    refused(upload(server, "box", BOX, symmetries=symmetries), 400, "symmetries", cause)


def test_objects_are_replaced_kept_listed_and_deleted(tmp_path):
    depth, owner = look(placed(BRACKET, on_table()))
    with Daemon(tmp_path) as daemon:
        box = ok(upload(daemon, "box", BOX, symmetries=BOX_SYMMETRIES), 201)
        ok(upload(daemon, "part", BOX), 201)
        assert ask(daemon, "part", depth)["poses"] == []
        part = ok(upload(daemon, "part", BRACKET * 1000, "mm"))
        before = ask(daemon, "part", depth, owner == 0)["poses"]
        assert add(BRACKET, before[0], on_table()) < 0.001
        daemon.process.kill()
    with Daemon(tmp_path) as daemon:
        assert ask(daemon, "part", depth, owner == 0)["poses"] == before
        page = ok(daemon.get("/v1/objects?limit=1"))
        assert (page["objects"], ok(daemon.get(page["next"]))["objects"]) == ([box], [part])
        assert box["symmetries"] == BOX_SYMMETRIES
        assert daemon.request("DELETE", "/v1/objects/part").status_code == 204
        refused(daemon.get("/v1/objects/part"), 404, "part")
        frame = {"depth": npy(depth.astype(np.float32)), "intrinsics": INTRINSICS}
        refused(daemon.post_frame("/v1/poses", object="part", **frame), 400, "object", "PUT /v1/objects/part")

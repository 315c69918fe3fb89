"""Stored objects, and mesh files as tools write them."""

import os

import numpy as np
import pytest

from daemon import Daemon, ok, refused
from parts import BOX, BOX_SYMMETRIES, BRACKET, add, ask, look, on_table, placed, ply, pose, stl, upload
from percept_training import meshes

SIZE = [0.12, 0.08, 0.05]


def obj(triangles, heading=""):
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in triangles.reshape(-1, 3))
    return (
        heading + vertices + "".join(f"f {3 * i + 1} {3 * i + 2} {3 * i + 3}\n" for i in range(len(triangles)))
    ).encode()


def ascii_stl(triangles):
    corners = ("".join(f"  vertex {x:e} {y:e} {z:e}\n" for x, y, z in triangle) for triangle in triangles)
    facets = "".join(f"facet normal 0 0 0\n outer loop\n{lines} endloop\nendfacet\n" for lines in corners)
    return f"solid Part 1\n{facets}endsolid Part 1\n".encode()


def test_a_unit_is_required_and_the_size_is_echoed_in_metres(server):
    cube = meshes.block([0, 0, 0], [100, 100, 100])
    refused(upload(server, "cube", cube, unit=None), 400, "unit", "required")
    refused(upload(server, "cube", cube, unit="furlong"), 400, "unit")
    for unit, side in (("mm", 0.1), ("cm", 1), ("in", 2.54), ("m", 100)):
        stored = upload(server, "cube", cube, unit).json()
        assert (stored["size"], stored["diameter"]) == (
            pytest.approx([side] * 3),
            pytest.approx(side * 3**0.5, abs=1e-5),
        )
    depth, owner = look(placed(cube / 1000, on_table()))
    for mask in (owner == 0, None):
        answer = ask(server, "cube", depth, mask)
        assert (answer["poses"], answer["reason"]) == ([], "scale_mismatch")
    upload(server, "cube", cube / 1000, "mm")
    assert ask(server, "cube", depth, owner == 0)["reason"] == "scale_mismatch"


@pytest.mark.parametrize("write", [ply, obj, ascii_stl])
@pytest.mark.parametrize(
    "change",
    [lambda text: text, lambda text: text.replace(b"\n", b"\r\n"), lambda text: b"\xef\xbb\xbf" + text, bytes.rstrip],
    ids=["plain", "crlf", "bom", "no final newline"],
)
def test_text_files_as_people_save_them(server, write, change):
    stored = upload(server, "box", change(write(BOX))).json()
    assert (stored.get("size"), stored.get("triangles")) == (pytest.approx(SIZE), 12), stored


def test_a_form_serves_as_well_as_a_bare_body(server):
    parts = {"mesh": ("box.stl", stl(BOX)), "unit": (None, "m")}
    assert server.put("/v1/objects/box", files=parts).json()["size"] == pytest.approx(SIZE)


def test_a_material_file_is_never_opened(server, tmp_path):
    """Opening a pipe that nobody writes to would hang."""
    os.mkfifo(tmp_path / "pipe.mtl")
    assert upload(server, "box", obj(BOX, f"mtllib {tmp_path}/pipe.mtl\nusemtl steel\n")).ok


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "nothing was sent"),
        (b"part.stl", "--data-binary"),
        (b"# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\n", "PCD is not supported"),
        (b"ISO-10303-21;\nHEADER;", "STEP is not supported"),
        (stl(BOX)[:-20], "no whole"),
        (ascii_stl(BOX)[:-300], "no whole"),
        (ply(BOX)[:-30], "cut short"),
        (ply(BOX).replace(b"\n3 0 1 2\n", b"\n3 0 1 999\n"), "vertex"),
        (ply(BOX).replace(b"vertex 36", b"vertex 2000000000"), "cut short"),
        (b"v 0 0 0\nv 1 0 0\nv 0 1 0\n", "faces"),
        (stl(BOX * [1, 1, np.nan]), "not finite"),
        (stl(BOX * 0), "no extent"),
        (stl(BOX * [1, 0, 0]), "no surface"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_mesh_is_named_and_leaves_the_stored_one(server, content, cause):
    before = upload(server, "kept", BOX).json()
    refused(upload(server, "kept", content), 400, cause)
    assert ok(server.get("/v1/objects/kept")) == before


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
        refused(daemon.post_frame("/v1/poses", object="part"), 400, "object", "PUT /v1/objects/part")


def test_real_mesh_files(server, real_data):
    for path in sorted((real_data / "formats/meshes").iterdir()):
        response = upload(server, "file", path.read_bytes(), "m" if path.name == "eggbox.obj" else "mm")
        if path.suffix == ".pcd":
            refused(response, 400, "PCD")
            continue
        assert response.ok, response.text
        if path.suffix != ".obj":
            refused(upload(server, "file", path.read_bytes()[:-100]), 400)
        if path.stem.startswith(("ape", "eggbox")):
            assert response.json()["diameter"] == pytest.approx(0.102 if "ape" in path.stem else 0.165, abs=0.002)

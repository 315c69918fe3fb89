"""Symmetries that are found from a mesh."""

import json

import numpy as np
import open3d
import pytest
import shapely
from scipy.spatial import ConvexHull
from shapely import affinity

from daemon import ok
from parts import BOX, BRACKET, CUP, CYLINDER, add, area, ask, divided, look, on_table, placed, pose, upload
from percept_training import meshes

ASKEW = pose((0.4, -0.9, 0.3), (0.3, -0.2, 0.1))


def regular(sides, radius):
    return shapely.Polygon([radius * np.array([np.cos(a), np.sin(a)]) for a in np.arange(sides) * 2 * np.pi / sides])


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius)


def gear(teeth):
    angles = np.arange(4 * teeth) * np.pi / 2 / teeth
    radii = np.tile([0.05, 0.05, 0.045, 0.045], teeth)
    return meshes.prism(shapely.Polygon(np.c_[radii * np.cos(angles), radii * np.sin(angles)]), 0, 0.01)


def hull(points):
    return points[ConvexHull(points).simplices]


def ball(stretch=(1, 1, 1)):
    return meshes.lathe([(0.04 * np.sin(a), 0.04 * np.cos(a)) for a in np.linspace(0.01, 3.13, 24)], 48) * stretch


def scanned(triangles):
    """Finely divided, with a ripple of 0.2 mm."""
    while len(triangles) < 8000:
        triangles = divided(triangles)
    waves = np.random.default_rng(0).normal(0, 200, (3, 3, 3))
    return triangles + sum(0.00015 * np.sin(triangles @ wave + 1) for wave in waves)


PLATE = shapely.box(-0.05, -0.03, 0.05, 0.03)
BOLT_HOLES = shapely.union_all([affinity.rotate(disc(0.04, 0, 0.004), 72 * i, (0, 0)) for i in range(5)])
SPOUT = meshes.block([0.03, -0.005, 0.06], [0.05, 0.005, 0.08])
# The numbers of discrete symmetries and of axes of revolution.
SHAPES = {
    "box": (BOX, 3, 0),
    "cube": (meshes.block([0, 0, 0], [0.05] * 3), 23, 0),
    "square bar": (meshes.block([0, 0, 0], [0.02, 0.02, 0.2]), 7, 0),
    "nearly square box": (meshes.block([0, 0, 0], [0.1, 0.104, 0.05]), 3, 0),
    "tetrahedron": (hull(np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * 0.03), 11, 0),
    "nut": (meshes.prism(regular(6, 0.01) - disc(0, 0, 0.005), 0, 0.008), 11, 0),
    "slender hexagonal bar": (meshes.prism(regular(6, 0.008), 0, 0.3), 11, 0),
    "flange": (meshes.prism(disc(0, 0, 0.05) - BOLT_HOLES, 0, 0.01), 9, 0),
    "gear": (gear(23), 45, 0),
    "fine gear": (gear(53), 105, 0),
    "plate with a hole on its middle line": (meshes.prism(PLATE - disc(0.03, 0, 0.002), 0, 0.004), 1, 0),
    "plate with a hole in a corner": (meshes.prism(PLATE - disc(0.03, 0.02, 0.002), 0, 0.004), 0, 0),
    "shaft with a keyway": (meshes.prism(disc(0, 0, 0.01) - shapely.box(0.007, -0.003, 1, 0.003), 0, 0.08), 1, 0),
    "lone isosceles triangle": (np.array([[(-0.03, 0, 0), (0.03, 0, 0), (0, 0.1, 0)]]), 1, 0),
    "bracket": (BRACKET, 0, 0),
    "stepped cylinder": (CYLINDER, 0, 1),
    "cup": (CUP, 0, 1),
    "coarse can with no principal axes": (meshes.lathe([(0.03, 0), (0.03, 0.047)], 16), 1, 1),
    "slightly tapered can": (meshes.lathe([(0.04, 0), (0.042, 0.1)]), 0, 1),
    "washer": (meshes.prism(disc(0, 0, 0.02) - disc(0, 0, 0.01), 0, 0.001), 1, 1),
    "ball": (ball(), 0, 3),
    "spheroid": (ball((1, 1, 1.2)), 1, 1),
    "scanned box": (scanned(BOX), 3, 0),
    "scanned cylinder": (scanned(CYLINDER), 0, 1),
    "scanned nut": (scanned(meshes.prism(regular(6, 0.04), 0, 0.03)), 11, 0),
    "scanned cylinder with a spout": (scanned(np.concatenate([CYLINDER, SPOUT])), 0, 0),
}


def turn_about(axis, angle):
    offset = np.array(axis["offset"])
    return pose(np.multiply(axis["axis"], angle), offset) @ pose(shift=-offset)


def transforms(symmetries, steps=7):
    """Every discrete one, the identity included, each with some turns about any axis of revolution."""
    symmetries = symmetries or {}
    discrete = [np.eye(4), *np.reshape(symmetries.get("symmetries_discrete", []), (-1, 4, 4))]
    angles = np.arange(1, steps) * 2 * np.pi / steps
    turns = [turn_about(axis, angle) for axis in symmetries.get("symmetries_continuous", []) for angle in angles]
    return np.array([turn @ matrix for turn in [np.eye(4), *turns] for matrix in discrete])


def distances_off_itself(triangles, matrices):
    """A row for each matrix, by Open3D."""
    scene = open3d.t.geometry.RaycastingScene(1)
    corners = triangles.reshape(-1, 3).astype(np.float32)
    scene.add_triangles(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3))
    rng, areas = np.random.default_rng(0), area(triangles)
    chosen = triangles[rng.choice(len(areas), 2000, p=areas / areas.sum())]
    points = np.einsum("nk,nkd->nd", rng.dirichlet([1, 1, 1], 2000), chosen)
    return scene.compute_distance(np.array([placed(points, m) for m in matrices], np.float32), nthreads=1).numpy()


@pytest.mark.parametrize("name", SHAPES)
def test_all_that_a_shape_has_are_found_in_any_frame(server, name):
    triangles, discrete, continuous = SHAPES[name]
    triangles = placed(triangles, ASKEW) * 1000
    stored = upload(server, "shape", triangles, "mm").json()
    found = stored["symmetries"] or {"symmetries_discrete": [], "symmetries_continuous": []}
    assert (len(found["symmetries_discrete"]), len(found["symmetries_continuous"])) == (discrete, continuous)
    assert stored["symmetries_source"] == "found"
    mean = distances_off_itself(triangles, transforms(found)).mean(axis=1).max()
    assert mean < (3 if "scanned" in name or "coarse" in name else 1) * stored["diameter"]  # thousandths of it


def test_a_plain_box_is_not_ambiguous_unless_its_owner_says_it_has_no_symmetry(server):
    depth, owner = look(placed(BOX, on_table()))
    found = upload(server, "box", BOX).json()["symmetries"]
    first = ask(server, "box", depth, owner == 0)["poses"][0]
    assert not first["ambiguous"]
    assert min(add(BOX, first, on_table() @ matrix) for matrix in transforms(found)) < 0.001
    assert ok(upload(server, "box", BOX, symmetries=found))["symmetries"] == found
    stored = ok(upload(server, "box", BOX, symmetries={}))
    assert (stored["symmetries"], stored["symmetries_source"]) == ({}, "given")
    assert ask(server, "box", depth, owner == 0)["poses"][0]["ambiguous"]


@pytest.mark.uninstrumented
def test_real_meshes(server, real_data, is_long):
    for listing in sorted(real_data.glob("pose*/*/models/models_info.json")):
        for number, entry in [*json.loads(listing.read_text()).items()][:: 1 if is_long else 4]:
            path, diameter = listing.with_name(f"obj_{int(number):06}.ply"), entry["diameter"]
            found = upload(server, "real", path.read_bytes(), "mm").json()["symmetries"]
            assert found is None or "morobot" not in str(path)
            triangles = meshes.read(path)
            points = triangles[:: len(triangles) // 50 + 1, 0]
            ours = np.array([placed(points, matrix) for matrix in transforms(found, 360)])
            for listed in transforms(entry):
                gaps = np.linalg.norm(ours - placed(points, listed), axis=2)
                assert gaps.mean(axis=1).min() < 0.025 * diameter, path
            assert distances_off_itself(triangles, transforms(found)).mean(axis=1).max() < 0.01 * diameter, path

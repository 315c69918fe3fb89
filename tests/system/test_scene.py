"""What every task takes from a depth frame: its support, its noise and its sound pixels. The world's z is up."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

from daemon import encoded, ok, refused
from parts import BRACKET, INTRINSICS, RAYS, upload
from percept_training import meshes
from percept_training.tabletop import Camera
from scenes import axes_of

ABOVE = Camera(distance=0.7)
TABLE = meshes.block([-2, -2, -0.01], [2, 2, 0])


def bar(x=0.0, y=0.0, z=0.0, yaw=0.4, size=(0.11, 0.03, 0.03)):
    length, width, height = size
    solid = meshes.block([-length / 2, -width / 2, 0], [length / 2, width / 2, height])
    return meshes.moved(solid, meshes.rotation([0, 0, yaw]), [x, y, z])


def tote(floor, rim, height):
    """Its floor and its rim are given as half sizes."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    rings = [np.c_[corners * half, np.full(4, z)] for half, z in (((0, 0), 0), (floor, 0), (rim, height))]
    return meshes.skin(np.array(rings))


def view(*solids, camera=ABOVE):
    """Depth in metres, and the index of the solid that each pixel shows."""
    hits = meshes.Caster((np.concatenate(solids) - camera.position) @ camera.rotation).cast(0.0, RAYS)
    owner = np.repeat(np.arange(len(solids) + 1), [*map(len, solids), 1])[hits.triangle]
    return np.where(np.isfinite(hits.distance), hits.distance, 0), owner


def sensed(depth, seed=0, white=0.0004, ripple=0.0, ripple_pixels=8):
    rng = np.random.default_rng(seed)
    slow = cv2.GaussianBlur(rng.normal(size=depth.shape), (0, 0), ripple_pixels) if ripple else None
    noisy = depth + rng.normal(0, white, depth.shape) + (ripple * slow / slow.std() if ripple else 0)
    return np.where(depth > 0, np.round(noisy * 1000), 0).astype(np.uint16)


def ask(server, millimetres, route="grasps", **options):
    fields = {"depth": encoded(millimetres, compress_level=1), "intrinsics": INTRINSICS, "depth_scale": 0.001}
    return ok(server.post_frame(f"/v1/{route}", **fields, **options))


def degrees_from_vertical(direction, camera=ABOVE):
    return np.degrees(np.arccos(min((camera.rotation @ direction)[2], 1)))


def assert_holds_a_bar(answer, centres, camera=ABOVE, width=0.03, tolerance=0.004):
    """The first grasp comes straight down on one of the bars, whose feet are at these places."""
    assert answer["reason"] == "found", answer
    grasp = answer["grasps"][0]
    offsets = camera.position + camera.rotation @ grasp["position"] - np.reshape(centres, (-1, 3))
    offset = min(offsets, key=np.linalg.norm)
    assert np.hypot(*offset[:2]) < 0.05
    assert 0 < offset[2] < 0.025
    assert degrees_from_vertical(-axes_of(grasp)[:, 2], camera) < 3
    assert abs(grasp["object_width"] - width) < tolerance


@pytest.mark.parametrize(
    ("floor", "rim", "height", "tilt"),
    [
        ((0.18, 0.12), (0.33, 0.26), 0.17, 0),
        ((0.13, 0.08), (0.4, 0.3), 0.2, 0),
        ((0.16, 0.1), (0.3, 0.24), 0.25, 0.35),
        ((0.16, 0.12), (0.5, 0.46), 0.25, 0.2),
    ],
)
def test_the_support_is_a_floor_and_not_its_sloping_walls(server, floor, rim, height, tilt):
    camera, feet = Camera(distance=0.75, tilt=tilt), [(-0.05, 0.01, 0), (0.05, -0.01, 0)]
    container = tote(floor, rim, height)
    answer = ask(server, sensed(view(container, *(bar(*foot, yaw=1.3) for foot in feet), camera=camera)[0]))
    assert_holds_a_bar(answer, feet, camera)
    assert degrees_from_vertical(answer["up"], camera) < 1
    empty = ask(server, sensed(view(container, camera=camera)[0]))
    assert empty["grasps"] == []
    assert degrees_from_vertical(empty["up"], camera) < 1


@pytest.mark.parametrize(("drop", "tilt"), [(0.75, 0), (0.75, 0.5), (0.3, 0.3), (0.1, 0)])
def test_a_small_stand_above_a_large_floor(server, drop, tilt):
    camera = Camera(distance=0.65, tilt=tilt)
    furniture = meshes.block([-0.12, -0.1, -0.02], [0.12, 0.1, 0]), meshes.moved(TABLE * 2, translation=[0, 0, -drop])
    assert_holds_a_bar(ask(server, sensed(view(*furniture, bar(), camera=camera)[0])), (0, 0, 0), camera)
    assert ask(server, sensed(view(*furniture, camera=camera)[0]))["grasps"] == []


def shelf(camera):
    boards = [meshes.block([-0.25, -0.15, z - 0.02], [0.25, 0.25, z]) for z in (0, 0.36)]
    sides = [meshes.block([x - 0.01, -0.15, -0.6], [x + 0.01, 0.25, 0.7]) for x in (-0.26, 0.26)]
    back = meshes.block([-0.6, 0.25, -0.8], [0.6, 0.26, 0.9])
    goods = [bar(x, y, yaw=0.2, size=(0.05, 0.05, 0.12)) for x, y in ((-0.12, -0.04), (0, 0.02), (0.11, -0.06))]
    return sensed(view(*boards, *sides, back, *goods, camera=camera)[0])


@pytest.mark.parametrize("degrees", [65, 75, 80])
def test_a_shelf_seen_from_the_front_rests_on_its_board(server, degrees):
    camera = Camera(distance=0.7, tilt=np.radians(degrees))
    answer = ask(server, shelf(camera), max_tilt=0)
    assert degrees_from_vertical(answer["up"], camera) < 2
    assert all(degrees_from_vertical(-axes_of(grasp)[:, 2], camera) < 3 for grasp in answer["grasps"])


def test_up_chooses_the_support_and_is_echoed(server):
    camera = Camera(distance=0.6, tilt=1.0)
    depth = sensed(view(TABLE, meshes.block([-2, 0.03, 0], [2, 0.04, 2]), bar(y=-0.06, yaw=1.4), camera=camera)[0])
    up = camera.rotation.T @ [0, 0, 1]
    answer = ask(server, depth, up=3 * up)
    assert np.allclose(answer["up"], up, atol=1e-4)
    assert_holds_a_bar(answer, (0, -0.06, 0), camera)
    for route in ("picks", "affordances"):
        assert np.allclose(ask(server, depth, route, up=up)["up"], up, atol=1e-4)
    refused(server.grasps(depth=encoded(depth), intrinsics=INTRINSICS, depth_scale=0.001, up="0,0,0"), 400, "up")
    refused(server.grasps(image=encoded(np.zeros((48, 64, 3), np.uint8)), up="0,0,1"), 400, "up", "depth")


def test_up_is_the_robots_z_in_its_frame(server):
    camera = Camera(distance=0.7, tilt=0.4)
    orientation = dict(zip("xyzw", meshes.quaternion(camera.rotation).tolist(), strict=True))
    mounting = {"parent": "base", "position": camera.position.tolist(), "orientation": orientation}
    document = {"width": 640, "height": 480, "intrinsics": INTRINSICS, "depth_scale": 0.001, "mounting": mounting}
    assert server.put("/v1/cameras/scene-up", json=document).ok
    depth = encoded(sensed(view(TABLE, bar(), camera=camera)[0]))
    answer = ok(server.grasps(depth=depth, camera="scene-up", frame="robot"))
    assert answer["up"] == [0, 0, 1]
    assert axes_of(answer["grasps"][0])[2, 2] < -0.999


@pytest.mark.parametrize(("ripple", "pixels"), [(0.002, 3), (0.003, 6), (0.005, 12), (0.003, 20), (0.004, 35)])
def test_ripple_is_no_object_and_hides_none(server, ripple, pixels):
    assert upload(server, "scene-bracket", BRACKET).ok
    for seed, tilt in enumerate((0, 0.25, 0.5)):
        camera = Camera(distance=0.75, tilt=tilt)
        bare = sensed(view(TABLE, camera=camera)[0], seed, 0.0008, ripple, pixels)
        answer = ask(server, bare)
        assert (answer["grasps"], answer["reason"] in ("no_candidate", "no_grasp")) == ([], True)
    assert ask(server, bare, "poses", object="scene-bracket")["poses"] == []
    depth = sensed(view(TABLE, bar(size=(0.11, 0.04, 0.045)))[0], 7, 0.0008, ripple, pixels)
    assert_holds_a_bar(ask(server, depth), (0, 0, 0), width=0.04, tolerance=0.008)


def outline(owner, index, reach=1):
    return cv2.morphologyEx((owner == index).astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((2 * reach + 1,) * 2)) > 0


@pytest.mark.parametrize("shift", [(0.15, 0.05), (0.5, 0.5), (0.8, 0.3), "enlarged"])
def test_holes_that_were_blended_into_their_neighbours(server, shift):
    depth, owner = view(TABLE, bar(0.08))
    depth = np.where(outline(owner, 1, 2 if shift == "enlarged" else 1), 0, sensed(depth))
    if shift == "enlarged":
        blended = cv2.resize(cv2.resize(depth, (320, 240), interpolation=cv2.INTER_NEAREST), (640, 480))
    else:
        blended = cv2.warpAffine(depth, np.c_[np.eye(2), shift], (640, 480), borderMode=cv2.BORDER_REPLICATE)
    assert_holds_a_bar(ask(server, blended), (0.08, 0, 0), tolerance=0.008)


def test_flying_pixels_are_no_part_of_an_object(server):
    depth, owner = view(TABLE, bar(0.2, yaw=1.5, size=(0.11, 0.03, 0.04)))
    rim = outline(owner, 1) & (owner == 0)
    depth[rim] -= np.random.default_rng(0).uniform(0, 0.04, rim.sum())
    assert_holds_a_bar(ask(server, sensed(depth)), (0.2, 0, 0))


def test_a_cable_one_pixel_thick_is_still_an_obstacle(server):
    depth = sensed(view(TABLE, bar(yaw=0))[0])
    assert_holds_a_bar(ask(server, depth), (0, 0, 0))
    depth[[225, 255], 200:440] = 600
    answer = ask(server, depth)
    assert (answer["grasps"], answer["rejected"]["obstructed"] > 0) == ([], True)


V, U = np.indices((480, 640))
MEASURED = {
    "one in four": (U % 2 == 1) & (V % 2 == 0),
    "one in nine": (U % 3 == 0) & (V % 3 == 0),
    "lines": (U * 0.62 % 1 < 0.62) & (V * 0.62 % 1 < 0.62),
    "every other row": V % 2 == 0,
    "scattered": np.random.default_rng(0).random(U.shape) < 0.4,
}


@pytest.mark.parametrize("pattern", MEASURED)
def test_the_grids_of_holes_that_alignment_leaves(server, pattern):
    camera = Camera(distance=0.55, tilt=0.2)
    answer = ask(server, sensed(view(TABLE, bar(0.05), camera=camera)[0]) * MEASURED[pattern])
    assert_holds_a_bar(answer, (0.05, 0, 0), camera, tolerance=0.006)
    assert answer["valid_fraction"] == pytest.approx(MEASURED[pattern].mean(), abs=0.01)
    assert ask(server, sensed(view(TABLE, camera=camera)[0]) * MEASURED[pattern])["grasps"] == []


@pytest.mark.parametrize("tilt", [0, 0.5])
def test_depth_that_was_cut_out_says_that_its_support_is_missing(server, tilt):
    depth, owner = view(TABLE, bar(size=(0.14, 0.05, 0.04)), camera=Camera(distance=0.5, tilt=tilt))
    cut_out = sensed(depth * (owner == 1))
    for route, listed in (("grasps", "grasps"), ("picks", "grasps"), ("affordances", "parts")):
        answer = ask(server, cut_out, route)
        assert (answer[listed], answer["reason"]) == ([], "no_support")


def test_a_roi_or_a_mask_hides_neither_the_floor_nor_an_obstacle(server):
    depth, owner = view(TABLE, bar(yaw=0, size=(0.12, 0.04, 0.03)))
    tight = {"roi": (275, 224, 90, 32)}, {"mask": encoded(owner == 1)}
    walls = [bar(y=y, yaw=0, size=(0.3, 0.06, 0.08)) for y in (-0.054, 0.054)]
    walled = sensed(view(TABLE, bar(yaw=0, size=(0.12, 0.04, 0.03)), *walls)[0])
    for options in tight:
        assert_holds_a_bar(ask(server, sensed(depth), **options), (0, 0, 0), width=0.04)
        assert ask(server, walled, **options)["grasps"] == []


def test_a_bin_so_full_that_its_floor_is_hidden(server):
    rng = np.random.default_rng(3)
    heap = [
        meshes.moved(bar(yaw=0, size=(0.12, 0.035, 0.03)), meshes.rotation(rng.normal(0, [0.3, 0.3, 2])), place)
        for place in rng.uniform([-0.24, -0.17, 0], [0.24, 0.17, 0.06], (260, 3))
    ]
    depth, owner = view(tote((0.25, 0.18), (0.29, 0.22), 0.25), *heap, bar(z=0.12, size=(0.12, 0.035, 0.03)))
    answer = ask(server, sensed(depth))
    assert degrees_from_vertical(answer["up"]) < 5
    u, v = np.round(answer["grasps"][0]["pixel"]["center"]).astype(int)
    assert owner[v, u] > 0
    assert ask(server, sensed(depth), "picks", hold="any", avoid="none")["reason"] == "found"


def test_each_real_full_bin_has_a_first_grasp_on_its_heap(server, real_data):
    folder = real_data / "clutter/dexnet_bin"
    camera = json.loads((folder / "camera.json").read_text())
    paths = sorted(folder.glob("*_depth.png"))
    assert len(paths) == 5
    for path in paths:
        fields = {"depth": path.read_bytes(), "intrinsics": camera["intrinsics"], "depth_scale": camera["depth_scale"]}
        foreground = np.asarray(Image.open(path.with_name(path.name.replace("depth", "foreground"))))
        u, v = np.round(ok(server.grasps(**fields))["grasps"][0]["pixel"]["center"]).astype(int)
        assert foreground[v, u]
        assert ok(server.post_frame("/v1/picks", **fields))["reason"] != "no_support"

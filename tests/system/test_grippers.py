"""Stored grippers, and grasps that must fit them among neighbours."""

import io

import numpy as np
import pytest

from daemon import npy, ok, refused
from percept_training.tabletop import Camera, Solid
from scenes import FROM_ABOVE, assert_holds, axes_of, bar, posted

DEFAULT = {
    "max_opening": 0.085,
    "finger_width": 0.02,
    "finger_thickness": 0.01,
    "finger_length": 0.05,
    "clearance": 0.002,
}


def stored(server, name, **fields):
    assert server.put(f"/v1/grippers/{name}", json=DEFAULT | fields).ok
    return name


def assert_free(grasp, solids, camera, gripper=DEFAULT):
    """Neither finger, nor the hand, meets the table or a box on its way down."""
    position, axes = camera.position + camera.rotation @ grasp["position"], camera.rotation @ axes_of(grasp)
    thickness, width, length = (gripper[f"finger_{name}"] for name in ("thickness", "width", "length"))
    grid = np.stack(np.meshgrid(np.linspace(0, 1, 21), np.linspace(-0.5, 0.5, 9)), axis=-1).reshape(-1, 2)
    finger = np.column_stack([grasp["opening"] / 2 + thickness * grid[:, 0], width * grid[:, 1], 0 * grid[:, 0]])
    hand = np.column_stack(
        [(gripper["max_opening"] + 2 * thickness) * (grid[:, 0] - 0.5), 2 * width * grid[:, 1], 0 * grid[:, 0] - length]
    )
    points = position + np.vstack([finger, finger * [-1, 1, 1], hand]) @ axes.T
    assert points[:, 2].min() > gripper["clearance"] - 0.0005
    for solid in solids:
        cos, sin = np.cos(solid.yaw), np.sin(solid.yaw)
        local = np.abs((points[:, :2] - solid.centre) @ [[cos, -sin], [sin, cos]])
        assert not ((local < np.divide(solid.size[:2], 2)).all(axis=1) & (points[:, 2] < solid.size[2])).any()


def test_storing(server, sample):
    assert ok(server.put("/v1/grippers/g", json={"max_opening": 0.1}), 201) == DEFAULT | {
        "name": "g",
        "type": "parallel",
        "max_opening": 0.1,
    }
    ok(server.put("/v1/grippers/g", data=server.get("/v1/grippers/g").content))
    assert "g" in [item["name"] for item in ok(server.get("/v1/grippers"))["grippers"]]
    refused(server.put("/v1/grippers/g", json={"max_opening": 85}), 400, "max_opening", "metres")
    refused(server.put("/v1/grippers/g", json={"finger_width": 0.02}), 400, "max_opening")
    refused(server.put("/v1/grippers/g", json=DEFAULT | {"stroke": 1}), 400, "stroke")
    for name in DEFAULT:
        for wrong in ("0.01", [], {}, True, -1):
            refused(server.put("/v1/grippers/g", json=DEFAULT | {name: wrong}), 400, name)
    refused(server.grasps(image=sample["image"], gripper="g"), 400, "gripper", "depth")
    assert server.request("DELETE", "/v1/grippers/g").status_code == 204
    refused(server.grasps(**sample, gripper="g"), 400, "gripper")


def test_storing_a_cup_with_a_body(server):
    turned = {"position": [0, 0.01, -0.2], "orientation": {"x": 0, "y": 0.6, "z": 0, "w": 0.8}}
    body = [{"cylinder": [0.01, 0.1], "position": [0, 0, -0.07]}, {"cuboid": [0.1, 0.08, 0.06]} | turned]
    cup = {"type": "suction", "cup_diameter": 0.03}
    stored = ok(server.put("/v1/grippers/bodied-cup", json=cup | {"body": body}), 201)
    body[0]["orientation"] = {"x": 0, "y": 0, "z": 0, "w": 1}
    assert stored == cup | {"name": "bodied-cup", "cup_length": 0.02, "clearance": 0.002, "body": body}
    assert ok(server.put("/v1/grippers/bodied-cup", json=stored)) == stored
    here = {"position": [0, 0, 0]}
    for fields, word in (
        ({"type": "suction"}, "cup_diameter"),
        (cup | {"max_opening": 0.1}, "max_opening"),
        ({"max_opening": 0.1, "cup_diameter": 0.03}, "suction"),
        (cup | {"body": [body[0]] * 33}, "32"),
        (cup | {"body": [{"cuboid": [100, 80, 60]} | here]}, "metres"),
        (cup | {"body": [{"cuboid": [0.1, 0.1, 0.1]}]}, "position"),
        (cup | {"body": [body[0] | body[1]]}, "exactly one"),
        (cup | {"body": [{"object": "never-stored"} | here]}, "never-stored"),
        (cup | {"body": [7]}, "body"),
    ):
        refused(server.put("/v1/grippers/bodied-cup", json=fields), 400, word)
    assert ok(server.get("/v1/grippers/bodied-cup")) == stored


def test_the_opening_decides_what_fits(server):
    narrow = ok(server.grasps(**posted(bar()), gripper=stored(server, "narrow", max_opening=0.03)))
    assert (narrow["grasps"], narrow["rejected"]["too_wide"] > 0) == ([], True)
    fields = posted(bar(centre=(0, 0), size=(0.25, 0.09, 0.04)), camera=Camera(distance=0.8))
    assert ok(server.grasps(**fields))["grasps"] == []
    wide = ok(server.grasps(**fields, gripper=stored(server, "wide", max_opening=0.14)))["grasps"][0]
    assert wide["object_width"] == pytest.approx(0.09, abs=0.004)
    assert wide["object_width"] + 0.015 < wide["opening"] <= 0.14


@pytest.mark.parametrize("length", [0.015, 0.05, 0.09])
def test_the_fingers_go_deep_but_the_hand_stays_clear(server, length):
    box, gripper = bar(size=(0.1, 0.04, 0.12), centre=(0.02, 0.01)), DEFAULT | {"finger_length": length}
    grasp = ok(server.grasps(**posted(box), gripper=stored(server, "length", **gripper)))["grasps"][0]
    assert 0.5 * length < grasp["position"][2] - (FROM_ABOVE.distance - 0.12) < length
    assert_free(grasp, [box], FROM_ABOVE, gripper)


def test_the_clearance_keeps_the_fingers_off_the_table(server):
    thin = bar(size=(0.16, 0.03, 0.008))
    assert_free(ok(server.grasps(**posted(thin)))["grasps"][0], [thin], FROM_ABOVE)
    wary = ok(server.grasps(**posted(thin), gripper=stored(server, "wary", clearance=0.008)))
    assert (wary["grasps"], wary["rejected"]["flat"] > 0) == ([], True)


def test_thick_fingers_do_not_go_into_a_narrow_gap(server):
    solids = [bar(0, (0, 0), (0.16, 0.03, 0.03)), Solid((0, 0.115), (0.3, 0.15, 0.03), colour=(0.2, 0.5, 0.3))]
    grasp = ok(server.grasps(**posted(*solids)))["grasps"][0]
    assert_holds(grasp, solids[0], FROM_ABOVE)
    assert_free(grasp, solids, FROM_ABOVE)
    thick = ok(server.grasps(**posted(*solids), gripper=stored(server, "thick", finger_thickness=0.03), max_tilt=0))
    assert (thick["grasps"], thick["rejected"]["obstructed"] > 0) == ([], True)


@pytest.mark.parametrize("seed", range(4))
def test_a_45_degree_view_with_a_bin_wall_and_the_tables_edge(server, seed):
    rng, camera = np.random.default_rng(seed), Camera(distance=0.7, tilt=np.radians(45))
    solids = [Solid((0, 0.2), (0.9, 0.12, 0.15), colour=(0.2, 0.3, 0.6))]
    solids += [bar(rng.uniform(0, 180), (x, y), (0.09, 0.025, 0.03)) for x in (-0.1, 0, 0.1) for y in (0.09, -0.01)]
    fields = posted(*solids, camera=camera, depth_noise=0.001)
    depth = np.load(io.BytesIO(fields["depth"]))
    depth[420:] += 0.9
    answer = ok(server.grasps(**fields | {"depth": npy(depth)}, count=30))
    assert answer["grasps"]
    for grasp in answer["grasps"]:
        assert (camera.rotation @ axes_of(grasp))[2, 2] < -np.cos(np.radians(2))
        assert_free(grasp, solids, camera)

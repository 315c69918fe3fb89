"""Grasps that are taught on a mesh, or made from it."""

import numpy as np
import pytest

from bin_scenes import ORIGIN, STORED, ask, at, block, crate, photograph, put, store
from daemon import ok, refused
from parts import BRACKET, upload
from percept_training import meshes
from percept_training.trial.pose import Pose, tool_pose

PART = 0.8 * BRACKET
DOWN = [0, 0, -1]
ARM, LEG = tool_pose([0.008, -0.016, 0.008], [0, 1, 0], DOWN), tool_pose([-0.036, 0.024, 0.03], [1, 0, 0], DOWN)
FROM_BELOW = tool_pose([0.008, -0.016, 0.016], [0, 1, 0], [0, 0, 1])
PLACES = [at(-0.08, 0.02, yaw=0.5), at(0.09, -0.03, yaw=2.5)]


def teach(daemon, name, *grasps):
    return daemon.put(f"/v1/objects/{name}/grasps", json={"grasps": [pose.to_json() | more for pose, more in grasps]})


def apart(a, b):
    """Metres at 50 mm from the origin."""
    return np.linalg.norm(a.position - b.position) + 0.05 * np.linalg.norm(a.rotation - b.rotation, 2)


@pytest.fixture
def two_parts(server):
    assert upload(server, "held", PART).ok
    assert server.request("DELETE", "/v1/objects/held/grasps").status_code == 204
    return photograph(server, [put(PART, pose) for pose in PLACES], [crate()])[0] | {"object": "held"}


def test_storing(server):
    assert upload(server, "taught", PART).ok
    stored = ok(teach(server, "taught", (ARM, {"opening": 0.05}), (LEG, {"priority": 2})))
    assert ok(server.get("/v1/objects/taught/grasps")) == stored
    assert [grasp["priority"] for grasp in stored["grasps"]] == [0, 2]
    refused(teach(server, "taught", (ARM, {}), (ARM, {"opening": 50})), 400, "grasps[1]", "opening")
    refused(teach(server, "taught", (ARM, {"gripper": "absent"})), 400, "gripper", "absent")
    refused(teach(server, "taught", *[(ARM, {})] * 201), 400, "200")
    refused(teach(server, "absent", (ARM, {})), 404, "absent")
    refused(upload(server, "taught", 0.9 * PART), 409, "DELETE")
    assert upload(server, "taught", PART).ok
    assert ok(server.get("/v1/objects/taught/grasps")) == stored
    assert server.request("DELETE", "/v1/objects/taught").status_code == 204
    assert upload(server, "taught", 0.9 * PART).ok
    assert ok(server.get("/v1/objects/taught/grasps")) == {"grasps": []}


def test_free_grasps_come_by_priority_with_the_parts_pose(server, two_parts):
    taught = [(ARM, {}), (FROM_BELOW, {"priority": 9}), (LEG, {"priority": 1, "opening": 0.06})]
    ok(teach(server, "held", *taught))
    grasps = ask(server, two_parts, "picks", count=10)["grasps"]
    assert [grasp["taught"] for grasp in grasps] == [2, 2, 0, 0]
    assert len({grasp["instance"] for grasp in grasps}) == 2
    for grasp in grasps:
        tool, part = Pose.from_json(grasp), Pose.from_json(grasp["object_pose"])
        assert min(apart(part, place) for place in PLACES) < 0.003
        assert apart(tool, part @ taught[grasp["taught"]][0]) < 1e-4
        assert apart(tool @ Pose.from_json(grasp["object_in_tool"]), part) < 1e-4
        assert grasp["opening"] == (0.06 if grasp["taught"] else pytest.approx(0.052, abs=0.003))


def test_a_grasp_is_for_its_own_gripper(server, two_parts):
    cup = store(server, "grippers", "taught-cup", {"type": "suction", "cup_diameter": 0.016, "cup_length": 0.02})
    ok(teach(server, "held", (tool_pose([0.008, -0.016, 0.024], [1, 0, 0], DOWN), {"gripper": cup})))
    first = ask(server, two_parts, "picks")["grasps"][0]
    assert (first["taught"], first["gripper"], first["seal"] > 0.8) == (0, cup, True)
    other = ask(
        server,
        two_parts,
        "picks",
        gripper=store(server, "grippers", "taught-fingers", {"max_opening": 0.085}),
        avoid="none",
    )
    assert {grasp["taught"] for grasp in other["grasps"]} == {None}


def test_a_neighbour_blocks_a_grasp_and_an_empty_bin_says_so(server, two_parts):
    ok(teach(server, "held", (ARM, {})))
    fields = photograph(server, [put(PART, ORIGIN), block((0.1, 0.04, 0.04), at(0.01, -0.056))], [crate()])[0]
    answer = ask(server, two_parts | fields, "picks")
    assert (len(answer["poses"]), answer["grasps"], answer["reason"]) == (1, [], "no_grasp")
    fields = photograph(server, [], [crate()])[0]
    assert ask(server, two_parts | fields, "picks", bin=store(server, "bins", "tote", STORED))["reason"] == "empty"


def test_a_grasp_serves_at_every_turn_of_a_round_part(server):
    pin = meshes.lathe([(0.018, 0), (0.018, 0.05), (0.011, 0.05), (0.011, 0.09)])
    assert upload(server, "pin", pin).ok
    ok(teach(server, "pin", (tool_pose([0.005, 0, 0.03], [0, 1, 0], [1, 0, 0]), {})))
    lying = at(z=0.018, yaw=0.7) @ Pose(meshes.rotation([np.pi / 2, 0, 0]), np.zeros(3))
    first = ask(server, photograph(server, [put(pin, lying)], [crate()])[0], "picks", object="pin")["grasps"][0]
    assert Pose.from_json(first).rotation[2, 2] < -np.cos(0.1)
    np.testing.assert_allclose(first["position"], put(np.array([0, -0.005, 0.03]), lying), atol=0.003)


@pytest.mark.parametrize(
    "gripper", [{"max_opening": 0.085}, {"type": "suction", "cup_diameter": 0.016, "cup_length": 0.02}]
)
def test_with_none_taught_they_are_made_from_the_mesh(server, two_parts, gripper):
    grasps = ask(
        server, two_parts, "picks", gripper=store(server, "grippers", "made", gripper), avoid="none", per_object=1
    )["grasps"]
    assert [grasp["taught"] for grasp in grasps] == [None] * 2
    for grasp in grasps:
        x, y, z = Pose.from_json(grasp["object_in_tool"]).inverse().position
        assert max(abs(x), abs(y)) < 0.05
        assert z == pytest.approx(0.024, abs=0.001) if "seal" in grasp else 0.002 < z < 0.05

"""Affordances and picks of tools that show in colour but not in depth."""

import base64
import re

import cv2
import numpy as np
import pytest

from daemon import encoded, labels_of, npy, ok, run_program
from parts import CUP, INTRINSICS, TABLE, look, on_table, placed
from percept_training import meshes, textures
from percept_training.affordance import utensils

GRASP, CUT = 1, 2
WOOD, STEEL, PLASTIC = (0.85, 0.7, 0.55), (0.4, 0.4, 0.42), (0.1, 0.1, 0.15)
SEED = 4242  # of no tool that training saw


def photograph(tools, standing=(), colours=(PLASTIC, STEEL)):
    """Each tool is a handle and a blade. Only what stands is in the depth. Gives the frame, and the tools' labels."""
    parts = [placed(tool.triangles[tool.labels[:, 0] == label], pose) for tool, pose in tools for label in (GRASP, CUT)]
    owner = look(*parts, *standing)[1]
    palette = np.array([*colours * len(tools), *[(0.2, 0.4, 0.8)] * len(standing), WOOD, WOOD])
    image = cv2.GaussianBlur(palette[owner], (0, 0), 0.8) + np.random.default_rng(0).normal(0, 0.01, (*owner.shape, 3))
    truth = np.where(owner < len(parts), owner % 2 + 1, 0)
    return {"image": np.uint8(255 * image.clip(0, 1)), "depth": look(*standing, seed=1)[0]}, truth


def lying(x=0.0, y=0.0, yaw=0.6):
    pose = on_table(x, y, yaw)
    pose[:3, 3] += 0.003 * TABLE[:3, 2]
    return pose


def ask(daemon, route, frame, mask=None, **options):
    files = {"image": encoded(frame["image"]), "depth": npy(frame["depth"].astype(np.float32))}
    files |= {} if mask is None else {"mask": encoded(mask.astype(np.uint8))}
    return ok(daemon.post_frame(f"/v1/{route}", **files, intrinsics=INTRINSICS, **options))


def in_frame_of(pose, points):
    return (np.asarray(points) - pose[:3, 3]) @ pose[:3, :3]


@pytest.mark.parametrize("kind", [utensils.table_knife, utensils.kitchen_knife, utensils.scissors])
def test_a_tool_that_depth_misses_is_taken_by_its_handle(server, kind):
    rng, picked = np.random.default_rng(SEED), 0
    for yaw in (0.3, 1.9, 3.3, 5.0):
        frame, truth = photograph([(kind(rng), lying(yaw=yaw))])
        grasps = ask(server, "picks", frame, truth > 0, avoid="cut")["grasps"]
        picked += bool(grasps)
        for grasp in grasps:
            tips = in_frame_of(on_table(yaw=yaw), grasp["fingertips"])
            assert tips[:, 0].max() < -0.02  # the blade lies along +x
            assert tips[:, 1].min() < -0.01 < 0.01 < tips[:, 1].max()
            assert tips[:, 2] == pytest.approx(0.002, abs=0.002)
            assert grasp["part"]["affordance"] == "grasp"
    assert picked >= 3


@pytest.fixture(scope="module")
def knife():
    return utensils.kitchen_knife(np.random.default_rng(SEED))


def test_a_print_of_a_knife_is_picked_only_on_the_callers_word(server, knife):
    frame, truth = photograph([(knife, lying())])
    assert ask(server, "picks", frame)["grasps"] == []
    assert ask(server, "picks", frame, truth > 0)["reason"] == "found"


def test_a_blade_that_gives_no_depth_is_listed(server, knife):
    frame, truth = photograph([(knife, lying())])
    frame["depth"][cv2.dilate(np.uint8(truth == CUT), np.ones((5, 5))) > 0] = 0
    parts = {part["affordance"]: part for part in ask(server, "affordances", frame)["parts"]}
    assert in_frame_of(lying(), parts["grasp"]["position"])[0] < 0 < in_frame_of(lying(), parts["cut"]["position"])[0]
    assert parts["grasp"]["instance"] == parts["cut"]["instance"]
    assert ask(server, "picks", frame)["reason"] == "found"


def test_the_fingers_need_room_and_a_table_that_was_seen(server, knife):
    wall = placed(meshes.block([-0.14, 0.02, 0], [0, 0.05, 0.03]), on_table())
    frame, truth = photograph([(knife, lying())], [wall])
    assert ask(server, "picks", frame, truth > 0)["grasps"] == []
    frame, truth = photograph([(knife, lying())])
    frame["depth"][cv2.dilate(np.uint8(truth > 0), np.ones((61, 61))) > 0] = 0
    assert ask(server, "picks", frame, truth > 0)["grasps"] == []


@pytest.mark.parametrize("colour", [STEEL, PLASTIC])
def test_a_strip_whose_ends_are_alike_is_not_picked(server, colour):
    half = utensils.rod(0, 0.1, 0.009 * utensils.rounded(0.2), 0.001)
    strip = utensils.lying([(half * [-1, 1, 1], GRASP), (half, CUT)])
    for yaw in (0.2, 2.0):
        frame, truth = photograph([(strip, lying(yaw=yaw))], colours=(colour, colour))
        answer = ask(server, "picks", frame, truth > 0)
        assert (answer["grasps"], answer["reason"] in ("uncertain_blade", "no_part")) == ([], True)


@pytest.mark.parametrize("kind", ["plain", "grain", "stripes", "checks", "dots", "scratches", "blotches"])
def test_a_bare_or_patterned_table_gives_nothing(server, kind):
    shade = textures.pattern(np.random.default_rng(SEED), 640, kind)[:480, :, None]
    frame = {"image": np.uint8(255 * np.clip(np.array(WOOD) * (0.8 + 0.15 * shade), 0, 1)), "depth": look(seed=2)[0]}
    answer = ask(server, "affordances", frame, include="labels")
    assert (answer["parts"], labels_of(answer).any()) == ([], False)
    assert ask(server, "picks", frame)["grasps"] == []


def test_each_objects_parts_share_a_number_and_the_overlay_names_them(server):
    frame = photograph([], [placed(CUP, on_table(x)) for x in (-0.15, 0.15)])[0]
    answer = ask(server, "affordances", frame, include="overlay,labels")
    sides = {(part["instance"], part["position"][0] > 0) for part in answer["parts"]}
    assert len(sides) == len({number for number, _ in sides}) == 2
    overlay = cv2.imdecode(np.frombuffer(base64.b64decode(answer["overlay_jpeg"]), np.uint8), cv2.IMREAD_GRAYSCALE)
    lines = len(np.unique(labels_of(answer))) - 1
    legend = overlay[-10 * lines - 3 :, 13:60]
    assert (np.median(legend) < 40, 0.1 < (legend > 180).mean() < 0.4) == (True, True)
    assert overlay[-10 * lines - 8, :60].min() > 100


@pytest.mark.uninstrumented
def test_real_wide_views(real_data, is_long):
    split = [] if is_long else ["--split", "val"]
    printed = run_program("percept", "eval", "tools", real_data / "segmentation/hots", *split).stdout
    picked, tools = map(int, re.search(r"(\d+) of the (\d+) are picked", printed).groups())
    assert float(re.search(r"([\d.]+)% of the pixels", printed)[1]) < 1
    assert (tools, picked >= tools / 2) == (52 if is_long else 7, True)

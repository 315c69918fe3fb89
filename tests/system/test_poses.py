"""POST /v1/poses, on rendered frames whose truth is known."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import parts
from daemon import Daemon, encoded, npy, ok, refused
from parts import BOX, BRACKET, CYLINDER, INTRINSICS, TABLE, add, ask, look, matrix_of, on_table, placed, pose, upload
from percept_training import meshes
from segmenters import write_by_colour

TRUTH = on_table()
CLUTTER = [placed(CYLINDER, on_table(0.15, 0.05)), placed(meshes.block([0, 0, 0], [0.05, 0.2, 0.09]), on_table(-0.2))]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    write_by_colour(
        models / "paint", scaling={"pixels": 320 * 240, "multiple": 8}, classes=["background", "bracket", "b", "c"]
    )
    with Daemon(tmp_path_factory.mktemp("daemon"), "--models", models) as running:
        ok(upload(running, "bracket", BRACKET), 201)
        ok(upload(running, "box", BOX, symmetries=parts.BOX_SYMMETRIES), 201)
        ok(upload(running, "undeclared", BOX, symmetries={}), 201)
        ok(upload(running, "cylinder", CYLINDER, symmetries=parts.ROUND), 201)
        yield running


@pytest.fixture(scope="module")
def cluttered():
    return look(placed(BRACKET, TRUTH), *CLUTTER, seed=1)


def as_option(matrix):
    return [*matrix[:3, 3], *Rotation.from_matrix(matrix[:3, :3]).as_quat()]


@pytest.mark.parametrize("method", ["ppf", "pca"])
@pytest.mark.parametrize("source", ["mask", "scene", "segmenter"])
def test_each_way_to_the_objects_pixels(daemon, cluttered, source, method):
    depth, owner = cluttered
    image = (
        {"image": encoded(np.where((owner == 0)[..., None], np.uint8([255, 0, 0]), 0))} if source == "segmenter" else {}
    )
    answer = ask(daemon, "bracket", depth, owner == 0 if source == "mask" else None, method=method, **image)
    (found,) = answer["poses"]
    assert (answer["task"], answer["source"], answer["method"], answer["reason"]) == ("pose", source, method, "found")
    assert answer["model"] == ("paint" if image else method)
    assert add(BRACKET, found, TRUTH) < 0.002
    assert (found["object"], found["ambiguous"], found["alternatives"], found["weak_directions"]) == (
        "bracket",
        False,
        [],
        [],
    )
    assert matrix_of(found)[:3, 3] == pytest.approx(found["position"])
    turn = Rotation.from_quat([found["orientation"][axis] for axis in "xyzw"]).as_matrix()
    assert matrix_of(found)[:3, :3] == pytest.approx(turn, abs=1e-7)


def test_a_segmenter_that_was_not_asked_for_hides_nothing(daemon, cluttered):
    black = encoded(np.zeros((480, 640), np.uint8))
    answer = ask(daemon, "bracket", cluttered[0], image=black)
    assert (answer["source"], len(answer["poses"])) == ("scene", 1)
    answer = ask(daemon, "bracket", cluttered[0], image=black, model="paint")
    assert (answer["source"], answer["poses"], answer["reason"]) == ("segmenter", [], "too_few_points")
    fields = {"depth": npy(cluttered[0]), "intrinsics": INTRINSICS, "model": "paint"}
    refused(daemon.post_frame("/v1/poses", object="box", image=black, **fields), 400, "model", "no class")
    refused(daemon.post_frame("/v1/poses", object="bracket", **fields), 400, "model", "image")
    refused(daemon.post_frame("/v1/poses", object="bracket", image=black), 400, "depth")
    refused(daemon.post_frame("/v1/poses", image=black), 400, "object", "required")


@pytest.mark.parametrize("masked", [False, True])
def test_several_instances(daemon, masked):
    truths = [on_table(x, y, yaw) for x, y, yaw in ((-0.17, 0, 0.3), (0, 0.1, 2), (0.16, 0, 4), (0, -0.1, 5))]
    depth, owner = look(*(placed(BRACKET, truth) for truth in truths), seed=2)
    poses = ask(daemon, "bracket", depth, owner < 4 if masked else None)["poses"]
    assert sorted(sum(add(BRACKET, found, truth) < 0.003 for found in poses) for truth in truths) == [1] * 4
    assert [found["score"] for found in poses] == sorted((found["score"] for found in poses), reverse=True)
    assert len(poses) == 4
    assert len(ask(daemon, "bracket", depth, count=2)["poses"]) == 2
    strict = ask(daemon, "bracket", depth, min_score=1)
    assert (strict["poses"], len(strict["rejected"]) >= 4) == ([], True)
    assert len(ask(daemon, "bracket", depth, roi="390,150,200,200")["poses"]) == 1


@pytest.mark.parametrize("method", ["ppf", "pca"])
def test_an_absent_part_is_not_found(daemon, method):
    depth, owner = look(*CLUTTER, seed=3)
    for options in ({}, {"mask": owner == 0}, {"mask": owner == 1}, {"prior": as_option(TRUTH)}):
        answer = ask(daemon, "bracket", depth, method=method, **options)
        assert (answer["poses"], answer["reason"]) == ([], "no_match")
    assert ask(daemon, "box", look(seed=4)[0], method=method)["poses"] == []


def test_a_part_stacked_on_others_with_no_one_table(daemon):
    steps = [
        placed(meshes.block([x, -0.5, -0.3], [x + 0.21, 0.7, 0.04 * i - 0.08]), TABLE)
        for i, x in enumerate(np.arange(-0.52, 0.5, 0.21))
    ]
    truth = TRUTH @ pose(shift=(0, 0, 0.05))
    depth, _ = look(placed(BRACKET, truth), placed(BOX * [1.3, 1.6, 1], TRUTH), *steps, seed=5, table=False)
    assert add(BRACKET, ask(daemon, "bracket", depth)["poses"][0], truth) < 0.003


@pytest.mark.parametrize(("name", "solid"), [("box", BOX), ("cylinder", CYLINDER)])
def test_a_still_symmetric_part_has_one_steady_pose(daemon, name, solid):
    depth, owner = look(placed(solid, on_table(yaw=np.pi / 4)))
    rng, poses = np.random.default_rng(0), []
    for _ in range(50):
        (found,) = ask(daemon, name, depth + (depth > 0) * rng.normal(0, 0.001, depth.shape), owner == 0)["poses"]
        poses.append(found)
    assert max(add(solid, found, matrix_of(poses[0])) for found in poses) < 0.001
    assert not any(found["ambiguous"] for found in poses)
    assert np.abs(np.reshape(found["free_axes"], (-1, 3)) @ TABLE[:3, 2]) == pytest.approx(
        [1] * (name == "cylinder"), abs=1e-3
    )


def test_a_prior_picks_among_equivalent_poses(daemon):
    for name, solid, turn in (("box", BOX, np.pi), ("cylinder", CYLINDER, 1.0), ("undeclared", BOX, np.pi)):
        depth, _ = look(placed(solid, TRUTH), seed=6)
        for prior in (TRUTH, TRUTH @ pose((0, 0, turn))):
            assert add(solid, ask(daemon, name, depth, prior=as_option(prior))["poses"][0], prior) < 0.002


def test_a_near_prior_spares_the_search_and_a_far_one_misleads_nothing(daemon, cluttered):
    near = ask(daemon, "bracket", cluttered[0], prior=as_option(TRUTH @ pose((0.05, 0, 0.1), (0.006, 0.004, 0))))
    assert (near["tracked"], "guess" in near["timing_ms"], near["poses"][0]["stopped"]) == (True, False, "converged")
    assert add(BRACKET, near["poses"][0], TRUTH) < 0.002
    depth, owner = look(placed(BOX, TRUTH), seed=7)
    for slip in (pose(shift=(0.12, 0, 0)), pose((0, 0, np.pi / 2)), pose(shift=(0, 0, 5))):
        (found,) = ask(daemon, "box", depth, owner == 0, prior=as_option(TRUTH @ slip))["poses"]
        assert add(BOX, found, TRUTH, symmetric=True) < 0.002


def test_one_request_many_times_and_on_any_threads(daemon, cluttered, tmp_path, is_long):
    depth, owner = cluttered
    answers = [ask(daemon, "bracket", depth, owner == 0)["poses"] for _ in range(100 if is_long else 10)]
    assert all(answer == answers[0] for answer in answers)
    for threads in (1, 3):
        with Daemon(tmp_path / str(threads), "--threads", threads) as other:
            upload(other, "bracket", BRACKET)
            answers.append(ask(other, "bracket", depth)["poses"])
    assert answers[-1] == answers[-2] != []


@pytest.mark.parametrize(("yaw", "ambiguous"), [(0.5 * np.pi + 0.3, True), (1.5 * np.pi + 0.3, False)])
def test_a_part_that_nearly_matches_when_turned_round(daemon, yaw, ambiguous):
    """Only a boss low on one end tells its ends apart, and the box may hide that."""
    part = np.concatenate([BOX, meshes.block([0.06, -0.02, 0], [0.085, 0.02, 0.02])])
    upload(daemon, "bossed", part)
    truth = on_table(yaw=yaw)
    depth, owner = look(placed(part, truth), seed=8)
    (found,) = ask(daemon, "bossed", depth, owner == 0)["poses"]
    assert not found["ambiguous"] or ambiguous
    assert min(add(part, choice, truth) for choice in (found, *found["alternatives"])) < 0.003


def test_an_undeclared_symmetry_is_an_ambiguity(daemon):
    depth, owner = look(placed(BOX, TRUTH), seed=9)
    (found,) = ask(daemon, "undeclared", depth, owner == 0)["poses"]
    choices = [found, *found["alternatives"]]
    assert (found["ambiguous"], len(choices)) == (True, 4)
    assert sorted(add(BOX, choice, TRUTH) < 0.003 for choice in choices) == [False, False, False, True]
    assert all(choice["score"] <= found["score"] for choice in choices)


def test_one_flat_face_leaves_three_weak_directions(daemon):
    depth, owner = look(placed(BOX, pose((0, 0, 0.4), (0, 0, 0.6))), table=False)
    (found,) = ask(daemon, "box", depth, owner == 0)["poses"]
    weak = sorted((item["kind"], round(abs(item["direction"][2]), 1)) for item in found["weak_directions"])
    assert weak == [("rotation", 1), ("translation", 0), ("translation", 0)]
    assert found["stopped"] in ("converged", "iteration_limit")


def test_visible_and_rmse_follow_their_formulas(daemon):
    whole = look(placed(BRACKET, TRUTH))[1] == 0
    screen = meshes.block([-0.3, -0.3, 0.4], [-0.008, 0.3, 0.41])
    depth, owner = look(placed(BRACKET, TRUTH), screen)
    visible = (owner == 0).sum() / whole.sum()
    assert 0.4 < visible < 0.6
    (found,) = ask(daemon, "bracket", depth, owner == 0)["poses"]
    assert found["visible"] == pytest.approx(visible, abs=0.04)
    assert found["rmse"] < 0.0005
    assert found["on_top"], "what hides it from afar does not lie on it"

    # Half of the points 1 mm nearer, and half 1 mm farther, on a face that looks at the camera.
    depth, owner = look(placed(BOX, pose(shift=(0, 0, 0.6))), table=False)
    rough = depth + (depth > 0) * np.random.default_rng(0).choice([-0.001, 0.001], depth.shape)
    (found,) = ask(daemon, "box", rough, owner == 0)["poses"]
    assert found["rmse"] == pytest.approx(0.001, rel=0.06)


def test_isolated_collinear_and_too_few_points(daemon):
    depth, owner = look(placed(BRACKET, TRUTH))
    v, u = np.indices(depth.shape)
    for kept in (v == 250, (u % 9 == 0) & (v % 9 == 0), (v == 250) & (abs(u - 300) < 3), v < 0):
        for method in ("ppf", "pca"):
            answer = ask(daemon, "bracket", depth * kept, owner == 0, method=method, prior=as_option(TRUTH))
            assert (answer["poses"], answer["reason"]) == ([], "too_few_points")


@pytest.mark.parametrize("offset", [1, 100, 1000])
def test_a_mesh_far_from_its_origin(daemon, cluttered, offset):
    far = BRACKET + offset * np.array([0.6, -0.64, 0.48])
    upload(daemon, "far", far)
    (found,) = ask(daemon, "far", cluttered[0], cluttered[1] == 0)["poses"]
    (usual,) = ask(daemon, "bracket", cluttered[0], cluttered[1] == 0)["poses"]
    assert add(far, found, TRUTH @ pose(shift=BRACKET[0, 0] - far[0, 0])) == pytest.approx(
        add(BRACKET, usual, TRUTH), abs=3e-4
    )


def test_a_wrist_camera_with_distortion_answers_in_the_robots_frame(daemon):
    lens, arm, mount = (
        [-0.3, 0.1, 0.002, 0, 0],
        pose((0.2, -2, 0.5), (0.4, -0.2, 0.5)),
        pose((0, 0, 1), (0.03, 0, 0.05)),
    )
    mounting = {
        "parent": "flange",
        "position": [0.03, 0, 0.05],
        "orientation": dict(zip("xyzw", as_option(mount)[3:], strict=True)),
    }
    camera = {
        "width": 640,
        "height": 480,
        "intrinsics": INTRINSICS,
        "distortion": {"model": "plumb_bob", "coefficients": lens},
    }
    daemon.put("/v1/cameras/wrist", json=camera | {"mounting": mounting})
    rays = parts.RAYS.copy()
    rays[..., :2] = cv2.undistortPoints(rays[..., :2].reshape(-1, 1, 2), np.eye(3), np.array(lens)).reshape(480, 640, 2)
    truth = on_table(0.3, -0.05)
    depth, _ = look(placed(BRACKET, truth), rays=rays)
    options = {"camera": "wrist", "frame": "robot", "robot_pose": as_option(arm)}
    for prior in ({}, {"prior": as_option(arm @ mount @ truth)}):
        answer = ask(daemon, "bracket", depth, **options, **prior)
        assert (answer["frame"], answer["tracked"]) == ("robot", bool(prior))
        assert add(BRACKET, answer["poses"][0], arm @ mount @ truth) < 0.001


def test_a_large_frame(daemon):
    u, v = np.meshgrid(np.arange(2560) - 1279.5, np.arange(1920) - 959.5)
    depth, _ = look(placed(BRACKET, TRUTH), rays=np.dstack([u / 2300, v / 2300, np.ones(u.shape)]))
    answer = ok(
        daemon.post_frame("/v1/poses", object="bracket", depth=npy(depth), intrinsics=[2300, 2300, 1279.5, 959.5])
    )
    assert add(BRACKET, answer["poses"][0], TRUTH) < 0.0005


def test_the_overlay_outlines_the_part(daemon, cluttered):
    depth, owner = cluttered
    answer = ask(daemon, "bracket", depth, owner == 0, image=encoded(np.zeros(depth.shape, np.uint8)))
    drawn = np.asarray(Image.open(io.BytesIO(daemon.get(answer["links"]["overlay"]).content)))
    near_green = cv2.dilate((drawn[..., 1] > 120).astype(np.uint8), np.ones((5, 5))) > 0
    border = cv2.morphologyEx((owner == 0).astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0
    assert near_green[border].mean() > 0.97
    assert (drawn[..., 0] > 200).any()

"""`lmo` and `cell` act only when a request names them, and a user's own model is the default as ever."""

import pytest

from daemon import ROOT, SAMPLES, Daemon, ok, refused, run_program
from segmenters import copy_as_own

DOOR = {"image": (SAMPLES / "door.jpg").read_bytes(), "range": 0.108}
DEMONSTRATIONS = [("lmo", "segment"), ("cell", "collision")]


@pytest.fixture
def models(tmp_path):
    (tmp_path / "models").mkdir()
    for name, _ in DEMONSTRATIONS:
        (tmp_path / "models" / name).symlink_to(ROOT / "models" / name)
    return tmp_path / "models"


def test_alone_they_are_no_default_and_the_refusal_says_what_to_do(tmp_path, models, sample):
    with Daemon(tmp_path, "--models", models) as daemon:
        ok(daemon.get("/readyz"))
        assert [model["default"] for model in ok(daemon.get("/v1/models"))["models"]] == [False, False]
        refused(daemon.post_frame("/v1/collisions", **DOOR), 503, "default-models", "one of: cell (a demonstration)")
        refused(daemon.segments(image=sample["image"]), 503, "default-models", "one of: lmo (a demonstration)")
        assert ok(daemon.post_frame("/v1/collisions", **DOOR, model="cell"))["verdict"] == "clear"
        assert ok(daemon.segments(image=sample["image"], model="lmo"))["model"] == "lmo"


def test_an_object_that_shares_a_class_name_is_not_segmented_unasked(server, sample):
    ok(server.put("/v1/objects/obj_000012?unit=mm", data=(SAMPLES / "block.obj").read_bytes()), 201)
    unasked = ok(server.post_frame("/v1/poses", object="obj_000012", **sample))
    asked = ok(server.post_frame("/v1/poses", object="obj_000012", model="lmo", **sample))
    assert server.request("DELETE", "/v1/objects/obj_000012").ok
    assert (unasked["source"], asked["source"]) == ("scene", "segmenter")
    assert "labels" in asked["timing_ms"].keys() - unasked["timing_ms"].keys()


def test_a_users_only_model_is_the_default_beside_them(tmp_path, models):
    copy_as_own("cell", models / "mine")
    with Daemon(tmp_path, "--models", models) as daemon:
        assert ok(daemon.post_frame("/v1/collisions", **DOOR))["model"] == "mine"


@pytest.mark.parametrize("name", [name for name, _ in DEMONSTRATIONS])
def test_no_setting_makes_one_the_default(models, name):
    result = run_program("perceptd", "--check-config", "--models", models, "--default-models", name)
    assert (result.returncode, f"give model={name}" in result.stderr) == (2, True)


def test_an_evaluation_of_collisions_needs_a_model(tmp_path):
    result = run_program("percept", "eval", "collision", tmp_path)
    assert (result.returncode, "give --model" in result.stderr) == (2, True)

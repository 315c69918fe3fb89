"""BOP folders: the generator, `percept eval pose`, and the real frames."""

import csv
import json
import re
from collections import Counter

import numpy as np
import pytest

import bop_scores
import parts
from daemon import Daemon, run_program, run_recipe


def evaluate(*arguments):
    result = run_program("percept", "eval", "pose", *arguments)
    assert result.returncode == 0, result.stderr
    return {
        label: float(figure)
        for label, figure in re.findall(r"^ *([A-Za-z][^\d\n]*?) +([\d.]+) ", result.stdout, re.MULTILINE)
    }


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bop")
    (folder / "cad").mkdir()
    (folder / "cad/obj_000003.ply").write_bytes(parts.ply(1000 * parts.BRACKET))
    (folder / "cad/obj_000007.ply").write_bytes(parts.ply(1000 * parts.CYLINDER))
    (folder / "cad/models_info.json").write_text(
        json.dumps({3: {"diameter": 172}, 7: {"diameter": 134, **parts.ROUND}})
    )
    run_recipe("pose_scenes", folder / "set", folder / "cad", "--frames", 3)
    return folder / "set"


def test_eval_agrees_with_the_api_and_writes_bops_file(server, rendered, tmp_path):
    figures = evaluate(rendered, "--masks", "--csv", tmp_path / "poses.csv")
    counts = bop_scores.score(server, rendered, masks=True)
    assert figures["right, alternatives included"] == counts["right"] == counts["instances"] >= 4
    assert figures["flagged ambiguous"] == counts["ambiguous"]
    assert max(figures["shift, mm"], figures["turn, degrees"]) < 2.5
    truths = json.loads((rendered / "test/000001/scene_gt.json").read_text())
    rows = list(csv.DictReader((tmp_path / "poses.csv").open()))
    assert (list(rows[0]), len(rows)) == (["scene_id", "im_id", "obj_id", "score", "R", "t", "time"], counts["right"])
    assert len({(row["im_id"], row["time"]) for row in rows}) == len({row["im_id"] for row in rows})
    for row in (row for row in rows if row["obj_id"] == "1"):
        truth = next(item for item in truths[row["im_id"]] if item["obj_id"] == 1)
        assert np.array(row["R"].split(), float) == pytest.approx(truth["cam_R_m2c"], abs=0.06)
        assert np.array(row["t"].split(), float) == pytest.approx(truth["cam_t_m2c"], abs=4)


def test_errors_are_measured_along_the_cameras_axes(rendered):
    scene = rendered / "moved/000001"
    scene.mkdir(parents=True)
    for name in ("depth", "mask_visib", "scene_camera.json"):
        (scene / name).symlink_to(rendered / "test/000001" / name)
    truths = json.loads((rendered / "test/000001/scene_gt.json").read_text())
    for item in (item for items in truths.values() for item in items):
        item["cam_t_m2c"][1] += 8
    (scene / "scene_gt.json").write_text(json.dumps(truths))
    figures = evaluate(rendered, "--split", "moved", "--masks")
    assert [figures[f"along {axis}"] for axis in "xyz"] == pytest.approx([0, 8, 0], abs=1.5)


@pytest.mark.uninstrumented
@pytest.mark.parametrize(("way", "instances", "least"), [("masks", 14, 13), ("scene", 14, 6), ("segmenter", 9, 7)])
def test_the_real_frames(real_data, tmp_path, way, instances, least):
    options = {"masks": {"masks": True}, "scene": {}, "segmenter": {"model": "lmo"}}[way]
    counts = Counter()
    with Daemon(tmp_path) as daemon:
        for name, split in [("lmo", "test_rgbd"), ("ycbv", "test"), ("tyol", "test")][: 1 if way == "segmenter" else 3]:
            counts.update(bop_scores.score(daemon, real_data / "pose" / name, split, **options))
    print(way, dict(counts))
    assert (counts["instances"], counts["wrong_unflagged"]) == (instances, 0)
    assert counts["right"] >= least
    assert counts["ambiguous"] <= 5

"""`percept calibrate model`, and how the daemon uses the file that it writes."""

import hashlib
import json
import re

import numpy as np
import pytest
from onnx import helper

from daemon import ROOT, Daemon, encoded, labels_of, ok, run_program
from segmenters import COLOURS, write_segmenter


def write_model(folder, quiet=1):
    """Its first layer's channels are `quiet` times as large as the last, which does not matter."""
    rng = np.random.default_rng(0)
    first, second = rng.standard_normal((16, 3, 3, 3)), rng.standard_normal((16, 16, 1, 1))
    first[:15] *= quiet
    second[:, :15] /= quiet
    weights = {"w1": first, "w2": second, "w3": rng.standard_normal((4, 16, 1, 1))}
    nodes = [
        helper.make_node("Conv", ["image", "w1"], ["features"], pads=[1] * 4),
        helper.make_node("Conv", ["features", "w2"], ["mixed"]),
        helper.make_node("Conv", ["mixed", "w3"], ["scores"]),
    ]
    write_segmenter(folder, nodes, weights, {"pixels": 64 * 48, "multiple": 8}, COLOURS)
    return folder


def picture(seed):
    return encoded(np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8).repeat(4, 0).repeat(4, 1))


@pytest.fixture
def frames(tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for index in range(8):
        (folder / f"{index}.png").write_bytes(picture(index))
    return folder


def calibrate(model, frames, *flags):
    return run_program("percept", "calibrate", "model", model, frames, "--kernels", "portable", *flags)


def serve(model, kernels="portable"):
    """Its entry in the list of models, and its labels for a new picture."""
    with Daemon(model.parent.parent, "--models", model.parent, "--kernels", kernels) as daemon:
        entry = ok(daemon.get("/v1/models"))["models"][0]
        return entry, entry["loaded"] and labels_of(ok(daemon.segments(image=picture(99), include="labels")))


def test_the_report_tells_what_the_daemon_loses(frames, tmp_path):
    model = write_model(tmp_path / "models/mine")
    entry, exact = serve(model)
    assert not entry["calibrated"]
    report = calibrate(model, frames).stdout
    assert "2 ranges from 6 frames. On 2 other frames" in report
    error, overlap = map(float, re.search(r"scores +([\d.]+)%.* mean IoU of ([\d.]+)", report).groups())
    assert 0 < error < 5
    entry, rounded = serve(model)
    assert entry["calibrated"]
    assert 0.8 < overlap <= np.mean(rounded == exact) < 1
    np.testing.assert_array_equal(serve(model, "float32")[1], exact)


def test_a_sensitive_layer_stays_in_float32(frames, tmp_path):
    model = write_model(tmp_path / "mine", quiet=0.002)
    assert '"features" stays in float32' in calibrate(model, frames).stdout
    assert list(json.loads((model / "calibration.json").read_text())["ranges"]) == ["image"]


def test_nothing_is_written_unless_it_is_good_enough(frames, tmp_path):
    model = write_model(tmp_path / "mine")
    assert "nothing was written" in calibrate(model, frames, "--max-error", 0).stderr
    (frames / "7.png").write_bytes(b"not a picture")
    assert "7.png" in calibrate(model, frames).stderr
    (frames / "7.png").unlink()
    assert "give at least 8" in calibrate(model, frames).stderr
    assert not (model / "calibration.json").exists()


def test_the_ranges_of_an_earlier_graph_are_not_used(frames, tmp_path):
    earlier, model = write_model(tmp_path / "earlier"), write_model(tmp_path / "models/mine", quiet=30)
    exact = serve(model)[1]
    assert calibrate(earlier, frames).returncode == 0
    (earlier / "calibration.json").rename(model / "calibration.json")
    entry, labels = serve(model)
    assert not entry["calibrated"]
    np.testing.assert_array_equal(labels, exact)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format": 2}, "newer perceptd"), ({"ranges": {"image": [1, 0]}}, "the lowest value"), ({"range": {}}, "range")],
)
def test_a_damaged_calibration_is_named(change, cause, tmp_path):
    model = write_model(tmp_path / "models/mine")
    (model / "calibration.json").write_text(json.dumps({"format": 1, "graph_sha256": "", "ranges": {}} | change))
    refusal = run_program("perceptd", "--check-config", "--models", model.parent, "--kernels", "portable").stderr
    assert "calibration.json" in refusal
    assert cause in refusal


@pytest.mark.parametrize("name", ["grasp-resnet", "objects", "affordance-resnet", "place-dinov2", "cell", "lmo"])
def test_a_shipped_calibration_is_that_of_its_graph(name):
    folder = ROOT / "models" / name
    digest = hashlib.sha256((folder / "model.onnx").read_bytes()).hexdigest()
    assert json.loads((folder / "calibration.json").read_text())["graph_sha256"] == digest
    assert f"models/{name}/calibration.json" in (ROOT / "models/local.mk").read_text()

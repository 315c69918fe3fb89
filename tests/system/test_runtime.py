"""ONNX Runtime as a model's back end, on its CPU provider."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper

from daemon import ROOT, Client, Daemon, ok, refused
from onnx_tools import run_ours

LIBRARY = {"PERCEPT_ONNXRUNTIME": str(next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")))}
ON_CPU = {"name": "onnxruntime", "provider": "cpu"}


def copy_model(name, folder, **fields):
    shutil.copytree(
        ROOT / "models" / name, folder, ignore=shutil.ignore_patterns("calibration.json")
    )  # float32, like the runtime
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | fields))
    return folder


def add_foreign_operators(path):
    """Gives the quality as sin(asin(quality)), which the executor cannot run."""
    model = onnx.load(path)
    for node in model.graph.node:
        node.output[:] = ["inner" if name == "quality" else name for name in node.output]
    model.graph.node.extend(
        [helper.make_node("Asin", ["inner"], ["turn"]), helper.make_node("Sin", ["turn"], ["quality"])]
    )
    onnx.save(model, path)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime")
    copy_model("grasp-resnet", folder / "ours")
    add_foreign_operators(
        copy_model("grasp-resnet", folder / "foreign", runtime=ON_CPU | {"threads": 2}) / "model.onnx"
    )
    add_foreign_operators(copy_model("grasp-resnet", folder / "unasked") / "model.onnx")
    copy_model("grasp-resnet", folder / "gpu", runtime=ON_CPU | {"provider": "cuda"})
    copy_model("grasp-resnet", folder / "typo", runtime=ON_CPU | {"provider": "CUDAExecutionProvider"})
    copy_model("grasp-resnet", folder / "layer", runtime=ON_CPU, layer="inner")
    (copy_model("grasp-resnet", folder / "damaged", runtime=ON_CPU) / "model.onnx").write_bytes(b"not a model")
    return folder


@pytest.fixture(scope="module")
def daemon(models, tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), "--models", models, environment=LIBRARY) as running:
        yield running


def test_it_gives_the_executors_grasps_from_several_threads(daemon, sample):
    expected = ok(daemon.grasps(**sample, model="ours"))["grasps"]
    with ThreadPoolExecutor(4) as clients:
        answers = list(clients.map(lambda _: ok(Client(daemon.url).grasps(**sample, model="foreign")), range(8)))
    assert expected
    for answer in answers:
        for field in ("position", "quality", "opening"):
            np.testing.assert_allclose(
                [grasp[field] for grasp in answer["grasps"]], [grasp[field] for grasp in expected], atol=1e-3
            )


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("unasked", "Asin node"),
        ("gpu", "no cuda provider"),
        ("typo", "cpu, cuda, tensorrt"),
        ("layer", "must be an output"),
        ("damaged", "ONNX Runtime: "),
    ],
)
def test_nothing_stands_in_for_what_was_asked(daemon, sample, model, cause):
    refused(daemon.grasps(**sample, model=model), 503, cause)


def test_without_the_library_only_its_models_fail(models, sample, tmp_path):
    with Daemon(tmp_path, "--models", models, environment={"PERCEPT_ONNXRUNTIME": str(tmp_path / "none.so")}) as daemon:
        refused(daemon.grasps(**sample, model="foreign"), 503, "PERCEPT_ONNXRUNTIME")
        ok(daemon.grasps(**sample, model="ours"))


def test_it_keeps_no_identifier_to_report_with(models, tmp_path, monkeypatch):
    for name, value in (LIBRARY | {"HOME": tmp_path / "home", "XDG_CACHE_HOME": tmp_path / "home"}).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    (tmp_path / "home").mkdir()
    picture = np.random.default_rng(0).random((1, 5, 32, 48), np.float32)
    theirs = run_ours(models / "foreign/model.onnx", [picture], tmp_path, "--provider", "cpu")
    for found, expected in zip(theirs, run_ours(models / "ours/model.onnx", [picture], tmp_path), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3)
    assert not any((tmp_path / "home").iterdir())

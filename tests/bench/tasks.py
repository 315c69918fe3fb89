"""Whole requests on one thread, each beside a network on ONNX Runtime as its yardstick."""

import functools
import json

import numpy as np
from PIL import Image

import graphs
from daemon import ROOT, SAMPLES, Daemon
from percept_training.export import picture_input, write_model_folder
from percept_training.segment.networks import Vgg16Fcn8s
from timing import grasp_frame, in_turns, median_ms, poster, report

ROUNDS = 5


def write_published_cell(folder):
    """VGG16 FCN-8s at full size, with the published CRF widths. Its weights are random: its verdicts mean nothing."""
    manifest = json.loads((ROOT / "models/cell/model.json").read_text())
    manifest["input"], manifest["crf"]["widths"] = picture_input(1152 * 822, 32), [5, 10, 20]
    write_model_folder(Vgg16Fcn8s(len(manifest["classes"]), pretrained=False), folder, ["scores"], 32, manifest)


def tool_frames(data):
    """The datasets' full 640x480 frames, or the rendered sample."""
    if not data:
        return [{"depth": (SAMPLES / "tools-depth.png").read_bytes(), "intrinsics": "575,575,319.5,239.5"}]
    return [
        {"depth": path.read_bytes(), "image": path.with_name(path.name.replace("depth.png", "rgb.jpg")).read_bytes()}
        | {"intrinsics": "570.3,570.3,320,240"}
        for path in sorted((data / "umd/tools").rglob("*_depth.png"))
        if Image.open(path).size == (640, 480)
    ]


def beside(yardstick, name, label, posts):
    measures = [functools.partial(median_ms, post, 7) for post in posts]
    theirs, *ours = in_turns([lambda: median_ms(yardstick, 1), *measures], ROUNDS)
    report(label, np.ravel(ours), "ms")
    report(f"  over the time of {name}", np.ravel(ours / theirs), "x")


def run(folder, data):
    beside_vgg = functools.partial(beside, graphs.on_onnx_runtime(graphs.vgg16(folder)), "VGG16 to conv4_3")
    beside_fcn = functools.partial(beside, graphs.on_onnx_runtime(graphs.resnet_fcn(folder)), "the ResNet-18 FCN")
    desk = min((data / "pose/lmo/test").rglob("rgb/*")) if data else SAMPLES / "table.jpg"
    door = {"image": (SAMPLES / "door.jpg").read_bytes(), "range": 0.108}
    write_published_cell(folder / "models/published")
    models = f"{ROOT / 'models'},{folder / 'models'}"
    with Daemon(folder, "--threads", 1, "--models", models, "--memory-budget-mib", 4096) as daemon:
        beside_vgg("grasps", [poster(daemon, "/v1/grasps", **grasp_frame(data))])
        for model in ("affordance-resnet", "sparse-crf"):
            post = functools.partial(poster, daemon, "/v1/affordances", model=model, depth_scale=0.001)
            beside_vgg(f"affordances, {model}", [post(**frame) for frame in tool_frames(data)])
        beside_vgg("segments of objects", [poster(daemon, "/v1/segments", include="instances", **grasp_frame(data))])
        for crf in ("false", "true"):
            post = poster(daemon, "/v1/segments", image=desk.read_bytes(), model="lmo", include="labels", crf=crf)
            beside_fcn(f"segments, crf={crf}", [post])
        way = "path=-0.1,0,0.35,0,0,0&path=0,0,0.5,0,0,1.57&path=0.1,0,0.6,0,0,1.57"
        depth = {name: value for name, value in grasp_frame(data).items() if name != "image"}
        beside_vgg("collisions from depth", [poster(daemon, f"/v1/collisions?{way}", **depth)])
        beside_vgg("collisions at 1152x822", [poster(daemon, "/v1/collisions", model="cell", **door)])
        post = poster(daemon, "/v1/collisions", model="published", **door)
        report("the same by the published path", [post()["timing_ms"]["total"] for _ in range(3)], "ms")

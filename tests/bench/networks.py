"""The executor beside ONNX Runtime, OpenVINO and ncnn, on one thread and on two."""

import functools
import time

import numpy as np

import graphs
from daemon import ROOT
from timing import in_turns, median_ms, report

ROUNDS, RUNS = 7, 5
PEERS = {"ONNX Runtime": graphs.on_onnx_runtime, "OpenVINO": graphs.on_openvino, "ncnn": graphs.on_ncnn}


def peer_ms(infer):
    milliseconds = median_ms(infer, RUNS)
    time.sleep(0.25)  # its threads spin for a while, which would slow the next contender
    return milliseconds


def compare(label, graph, threads):
    peers = [start(graph, threads) for start in PEERS.values()]
    expected = peers[0]().ravel()
    for name, infer in zip(PEERS, peers, strict=True):
        np.testing.assert_allclose(np.array(infer()).ravel(), expected, atol=2e-3 * abs(expected).max(), err_msg=name)
    measures = [functools.partial(peer_ms, infer) for infer in peers]
    ours, *theirs = in_turns([lambda: graphs.perceptd_ms(graph, threads, RUNS), *measures], ROUNDS)
    report(f"{label}, threads: {threads}", ours, "ms")
    for name, times in zip(PEERS, theirs, strict=True):
        report(f"  our speed over {name}'s", times / ours, "x")


def run(folder, data):
    timed = {
        "VGG16 to conv4_3": graphs.vgg16(folder),
        "ResNet-18 FCN": graphs.resnet_fcn(folder),
        # Without `quality`, whose ReduceMax ncnn's converter cannot take.
        "grasp-resnet": graphs.shipped(folder, "grasp-resnet", (1, 5, 240, 320), "angle", "width", "jaw"),
        "cell": graphs.shipped(folder, "cell", (1, 3, 320, 448)),
    }
    if (ROOT / "models/place-dinov2/model.safetensors").exists():
        timed["DINOv2-small"] = graphs.shipped(folder, "place-dinov2", (1, 3, 196, 280), "value9")
    for label, graph in timed.items():
        for threads in (1, 2):
            compare(label, graph, threads)

"""What the benchmarks share. They take turns between the contenders, on one thread each."""

import http.client
import json
import statistics
import time

import numpy as np
import onnx
import onnxruntime
import requests
from onnx import TensorProto, helper, numpy_helper

from daemon import form_parts

VGG16_TO_CONV4_3 = [64, 64, "pool", 128, 128, "pool", 256, 256, 256, "pool", 512, 512, 512]
VGG_SHAPE = (1, 3, 224, 224)


def write_vgg(path):
    """The weights are seeded, since time does not depend on them."""
    rng, nodes, weights, channels, last = np.random.default_rng(0), [], [], 3, "x"
    for i, layer in enumerate(VGG16_TO_CONV4_3):
        if layer == "pool":
            nodes.append(helper.make_node("MaxPool", [last], [f"y{i}"], kernel_shape=[2, 2], strides=[2, 2]))
        else:
            weight = rng.normal(0, np.sqrt(2 / (9 * channels)), (layer, channels, 3, 3)).astype(np.float32)
            weights += [numpy_helper.from_array(weight, f"w{i}"), numpy_helper.from_array(weight[:, 0, 0, 0], f"b{i}")]
            nodes.append(helper.make_node("Conv", [last, f"w{i}", f"b{i}"], [f"c{i}"], pads=[1] * 4))
            nodes.append(helper.make_node("Relu", [f"c{i}"], [f"y{i}"]))
            channels = layer
        last = f"y{i}"
    ports = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("x", VGG_SHAPE), (last, None))
    ]
    graph = helper.make_graph(nodes, "vgg16", *ports, weights)
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)]), path)


def median_ms(action, runs):
    times = []
    for _ in range(runs + 2):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times[2:])


def runtime(path, shape):
    """Gives a function that runs the model once on ONNX Runtime."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    inputs = {session.get_inputs()[0].name: np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)}
    return lambda: session.run(None, inputs)


def poster(daemon, path, **fields):
    """Gives a function that posts the form over a kept-alive connection, and returns the answer."""
    form = requests.Request("POST", daemon.url, files=form_parts(fields)).prepare()
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port)

    def post():
        connection.request("POST", path, form.body, form.headers)
        response = connection.getresponse()
        answer = json.loads(response.read())
        assert response.status == 200, answer
        return answer

    return post


def report(label, values, unit):
    print(f"{label:56}{statistics.median(values):8.2f} {unit:3}({min(values):.2f} to {max(values):.2f})")

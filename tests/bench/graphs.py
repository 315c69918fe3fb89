"""The networks that are timed, as ONNX files of fixed size, and each runtime at its best float32 settings."""

import re
import subprocess

import numpy as np
import onnx
import onnxruntime
import torch

from daemon import BUILD, ROOT, run_program
from percept_training.layers import resnet_stages

VGG16_TO_CONV4_3 = [64, 64, "pool", 128, 128, "pool", 256, 256, 256, "pool", 512, 512, 512]


class LeanFcn(torch.nn.Module):
    """The quickest ResNet-18 FCN, which interpolates where the published one has a transposed convolution."""

    def __init__(self):
        super().__init__()
        self.encoder, self.scores = resnet_stages((4,), pretrained=False), torch.nn.Conv2d(512, 8, 1)

    def forward(self, image):
        return torch.nn.functional.interpolate(self.scores(self.encoder(image)[0]), scale_factor=32.0, mode="bilinear")


class Graph:
    def __init__(self, path, shape):
        self.path, self.shape = path, shape
        self.input = np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)


def exported(network, path, shape):
    torch.onnx.export(network.eval(), (torch.zeros(shape),), path, verbose=False, external_data=False)
    return Graph(path, shape)


def vgg16(folder):
    """Its weights are random, like the next one's, since time does not depend on them."""
    layers, channels = [], 3
    for layer in VGG16_TO_CONV4_3:
        if layer == "pool":
            layers.append(torch.nn.MaxPool2d(2))
        else:
            layers += [torch.nn.Conv2d(channels, layer, 3, padding=1), torch.nn.ReLU()]
            torch.nn.init.kaiming_normal_(layers[-2].weight)
            channels = layer
    return exported(torch.nn.Sequential(*layers), folder / "vgg16.onnx", (1, 3, 224, 224))


def resnet_fcn(folder):
    return exported(LeanFcn(), folder / "fcn.onnx", (1, 3, 480, 640))


def shipped(folder, name, shape, *layers):
    """With its size fixed and its constants folded, which helps only the peers."""
    model, path = onnx.load(ROOT / "models" / name / "model.onnx"), folder / f"{name.replace('-', '_')}.onnx"
    for axis, size in zip(model.graph.input[0].type.tensor_type.shape.dim, shape, strict=True):
        axis.dim_value = size
    model = onnx.shape_inference.infer_shapes(model)
    if layers:
        model = onnx.utils.Extractor(model).extract_model([model.graph.input[0].name], list(layers))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return Graph(path, shape)


def perceptd_ms(graph, threads, runs):
    shape = ",".join(map(str, graph.shape))
    printed = run_program("percept", "bench", graph.path, "--shape", shape, "--threads", threads, "--runs", runs)
    assert printed.returncode == 0, printed.stderr
    return float(re.match(r"median (\S+)", printed.stdout)[1])


def on_onnx_runtime(graph, threads=1):
    """Like the next two, gives a function that runs the graph and returns its first output."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    session = onnxruntime.InferenceSession(graph.path, options)
    return lambda: session.run(None, {session.get_inputs()[0].name: graph.input})[0]


def on_openvino(graph, threads):
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    settings |= {"ENABLE_HYPER_THREADING": True, "ENABLE_CPU_PINNING": False}
    request = openvino.Core().compile_model(graph.path, "CPU", settings).create_infer_request()
    return lambda: request.infer(graph.input, share_inputs=True, share_outputs=True)[0]


def on_ncnn(graph, threads):
    import ncnn

    stem = graph.path.with_suffix("")
    if not stem.with_suffix(".ncnn.bin").exists():
        command = [BUILD / "peers/pnnx/pnnx", graph.path.name, f"inputshape={list(graph.shape)}", "fp16=0"]
        subprocess.run(command, cwd=stem.parent, check=True, capture_output=True)
        layers = stem.with_suffix(".ncnn.param")  # in which pnnx overflows the end of an open slice
        layers.write_text(layers.read_text().replace(",-2147483648", ",2147483647"))
    network = ncnn.Net()
    network.opt.num_threads, network.opt.use_vulkan_compute, network.opt.use_bf16_storage = threads, False, False
    network.opt.use_fp16_storage = network.opt.use_fp16_packed = network.opt.use_fp16_arithmetic = False
    network.load_param(f"{stem}.ncnn.param")
    network.load_model(f"{stem}.ncnn.bin")

    def infer():
        with network.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(graph.input[0]))
            return [extractor.extract(name)[1] for name in sorted(network.output_names())][0]  # noqa: RUF015

    return infer

"""The networks that are timed, in each peer's formats. They are kept in the build folder, since quantising is slow."""

import contextlib
import functools
import hashlib
import json
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization

import runtimes
from daemon import BUILD, ROOT
from timing import median_ms

VGG16_TO_CONV4_3 = [64, 64, "pool", 128, 128, "pool", 256, 256, 256, "pool", 512, 512, 512]


@functools.cache
def _vgg16():
    """Its weights are random, since time does not depend on them."""
    rng, nodes, weights, channels = np.random.default_rng(1), [], [], 3
    for i, layer in enumerate(VGG16_TO_CONV4_3):
        if layer == "pool":
            nodes.append(helper.make_node("MaxPool", [f"x{i}"], [f"x{i + 1}"], kernel_shape=[2, 2], strides=[2, 2]))
            continue
        kernel = np.float32(rng.normal(0, (2 / 9 / channels) ** 0.5, (layer, channels, 3, 3)))
        weights += [numpy_helper.from_array(kernel, f"w{i}"), numpy_helper.from_array(np.zeros(layer, "f4"), f"b{i}")]
        nodes.append(helper.make_node("Conv", [f"x{i}", f"w{i}", f"b{i}"], [f"y{i}"], pads=[1] * 4))
        nodes.append(helper.make_node("Relu", [f"y{i}"], [f"x{i + 1}"]))
        channels = layer
    ports = {"x0": (1, 3, 224, 224), nodes[-1].output[0]: (1, 512, 28, 28)}
    image, features = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ports[name]) for name in ports)
    graph = helper.make_graph(nodes, "vgg16", [image], [features], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
    infer = runtimes.onnx_runtime(model.SerializeToString(), 1)
    run = functools.partial(infer, np.float32(rng.uniform(-1, 1, ports["x0"])))
    run()
    return run


def yardstick_ms():
    """VGG16 to conv4_3 at 224x224, on ONNX Runtime in float32 with one thread."""
    return median_ms(_vgg16(), 1, warm_up=0)


class Graph:
    """A shipped network at the size at which it is served. Peers get that size fixed, and the constants folded."""

    def __init__(self, name):
        self.folder = ROOT / "models" / name
        manifest, self.source = json.loads((self.folder / "model.json").read_text()), self.folder / "model.onnx"
        self.layer, size = manifest.get("layer"), manifest["input"]
        if "pixels" in size:
            width = (size["pixels"] * 4 / 3) ** 0.5
            width = size["multiple"] * round(width / size["multiple"] + 0.3)
            size = {"width": width, "height": size["multiple"] * round(size["pixels"] / width / size["multiple"])}
        axes = onnx.load(self.source, load_external_data=False).graph.input[0].type.tensor_type.shape.dim
        self.shape = (1, axes[1].dim_value, size["height"], size["width"])
        self.input = np.float32(np.random.default_rng(1).uniform(-1, 1, self.shape))
        recipe = self.source.read_bytes() + (ROOT / "tests/bench/peers.txt").read_bytes() + str(self.shape).encode()
        self.cache = BUILD / "peer-graphs" / f"{name}-{hashlib.sha256(recipe).hexdigest()[:12]}"

    def _cached(self, name, write):
        """`write` may leave other files beside the one that it is asked for."""
        kept = self.cache / Path(name).stem
        if not kept.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.cache) as folder, contextlib.redirect_stdout(sys.stderr):
                write(Path(folder) / name)
                Path(folder).rename(kept)
        return kept / name

    def float32(self):
        def write(path):
            model = onnx.load(self.source)
            for axis, size in zip(model.graph.input[0].type.tensor_type.shape.dim, self.shape, strict=True):
                axis.dim_value = size
            model = onnx.shape_inference.infer_shapes(model)
            if self.layer:
                model = onnx.utils.Extractor(model).extract_model([model.graph.input[0].name], [self.layer])
            options = onnxruntime.SessionOptions()
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            options.optimized_model_filepath = str(path)
            onnxruntime.InferenceSession(model.SerializeToString(), options)

        return self._cached("float32.onnx", write)

    def by_nncf(self, as_transformer=False):
        """Like the next, it is calibrated on random input, since only its time is used."""

        def write(path):
            import nncf
            import openvino

            nncf.set_log_level(logging.ERROR)
            model, kind = openvino.Core().read_model(self.float32()), nncf.ModelType.TRANSFORMER
            settings = {"preset": nncf.QuantizationPreset.PERFORMANCE, "model_type": kind if as_transformer else None}
            openvino.save_model(nncf.quantize(model, nncf.Dataset([self.input]), subset_size=1, **settings), path)

        return self._cached("nncf_transformer.xml" if as_transformer else "nncf.xml", write)

    def statically_quantised(self):
        def write(path):
            feeds = iter([{onnx.load(self.float32()).graph.input[0].name: self.input}])

            class Reader(quantization.CalibrationDataReader):
                def get_next(self):
                    return next(feeds, None)

            quantization.quantize_static(self.float32(), path, Reader(), activation_type=quantization.QuantType.QUInt8)

        return self._cached("static.onnx", write)

    def dynamically_quantised(self):
        write = functools.partial(quantization.quantize_dynamic, self.float32(), op_types_to_quantize=["MatMul"])
        return self._cached("dynamic.onnx", write)

    def for_ncnn(self):
        """Without the grasp network's small `quality` output, whose ReduceMax the converter cannot take."""

        def write(path):
            graph = onnx.load(self.float32()).graph
            outputs = [output.name for output in graph.output if output.name != "quality"]
            onnx.utils.extract_model(self.float32(), path.with_name("graph.onnx"), [graph.input[0].name], outputs)
            command = [BUILD / "peers/pnnx/pnnx", "graph.onnx", f"inputshape={list(self.shape)}", "fp16=0"]
            subprocess.run(command, cwd=path.parent, check=True, capture_output=True)
            path.write_text(path.read_text().replace(",-2147483648", ",2147483647"))  # pnnx overflows an open slice

        return self._cached("graph.ncnn.param", write)

    def settings(self):
        """For each peer, the runtimes and files among which its fastest setting is sought.

        ncnn's packages lack its int8 converter.
        """
        by_nncf, quantised = [self.by_nncf()], [self.statically_quantised()]
        if self.layer:
            by_nncf.append(self.by_nncf(as_transformer=True))
            quantised.append(self.dynamically_quantised())
        return {
            "OpenVINO at its default": [(runtimes.openvino, self.float32())],
            "OpenVINO in int8": [
                (start, path) for path in by_nncf for start in (runtimes.openvino, runtimes.openvino_without_bfloat16)
            ],
            "ONNX Runtime in int8": [(runtimes.onnx_runtime, path) for path in quantised],
            "ncnn": [(start, self.for_ncnn()) for start in (runtimes.ncnn, runtimes.ncnn_in_bfloat16)],
        }

    def fastest(self, settings, threads):
        """That setting, and a function that runs the graph with it."""
        runs = [(setting, functools.partial(setting[0](setting[1], threads), self.input)) for setting in settings]
        return min(runs, key=lambda pair: median_ms(pair[1], 3)) if len(runs) > 1 else runs[0]

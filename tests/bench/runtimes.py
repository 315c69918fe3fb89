"""Runs a graph on each peer. Each function gives another, from the input to the list of outputs.

A runtime is imported only when it is used, so that the Python service is not charged for the others' memory.
"""


def onnx_runtime(path, threads):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    session = onnxruntime.InferenceSession(path, options)
    name = session.get_inputs()[0].name
    return lambda array: session.run(None, {name: array})


def openvino(path, threads, **settings):
    import openvino

    settings |= {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    settings |= {"ENABLE_HYPER_THREADING": True, "ENABLE_CPU_PINNING": False}
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda array: request.infer(array, share_inputs=True, share_outputs=True).to_tuple()


def openvino_without_bfloat16(path, threads):
    return openvino(path, threads, INFERENCE_PRECISION_HINT="f32")


def ncnn(path, threads, bfloat16=False):
    import ncnn

    network = ncnn.Net()
    network.opt.num_threads, network.opt.use_vulkan_compute, network.opt.use_bf16_storage = threads, False, bfloat16
    network.load_param(str(path))
    network.load_model(str(path.with_suffix(".bin")))

    def infer(array):
        with network.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(array[0]))
            return [extractor.extract(name)[1] for name in sorted(network.output_names())]

    return infer


def ncnn_in_bfloat16(path, threads):
    return ncnn(path, threads, bfloat16=True)

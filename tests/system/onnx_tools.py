"""Runs ONNX files on our executor and on ONNX Runtime."""

import functools

import numpy as np
import onnxruntime

from daemon import run_program

onnxruntime.set_default_logger_severity(3)


@functools.cache
def kernel_sets():
    """Those that this processor runs."""
    names = ["portable", "avx2", "avx512"]
    return [
        name for name in names if "cannot run" not in run_program("percept", "infer", "-", "--kernels", name).stderr
    ]


def run_ours(model_path, inputs, folder, *flags):
    """Gives the outputs, or the message of a refusal."""
    paths = [folder / f"input{index}.npy" for index in range(len(inputs))]
    for path, values in zip(paths, inputs, strict=True):
        np.save(path, np.array(values, order="C"))
    result = run_program("percept", "infer", model_path, *paths, "--output", folder / "output", *flags)
    if result.returncode == 0:
        return [np.load(path) for path in result.stdout.splitlines()]
    assert result.returncode == 1, result.stderr
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def run_reference(model_path, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model_path, options)
    return session.run(None, {port.name: values for port, values in zip(session.get_inputs(), inputs, strict=True)})


def assert_agree(model_path, inputs, folder, tolerance=1e-3, sets=None):
    """Checks each set of kernels, to a share of the largest output or absolutely, whichever is tighter."""
    expected = run_reference(model_path, inputs)
    for kernels in sets or kernel_sets():
        outputs = run_ours(model_path, inputs, folder, "--kernels", kernels, "--threads", 3)
        assert not isinstance(outputs, str), outputs
        for ours, theirs in zip(outputs, expected, strict=True):
            assert ours.shape == theirs.shape
            np.testing.assert_allclose(
                ours, theirs, rtol=0, atol=tolerance * min(np.abs(theirs).max(), 1), err_msg=kernels
            )

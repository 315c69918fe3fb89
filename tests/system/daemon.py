"""Starts the real perceptd on a free loopback port, and talks to it."""

import base64
import contextlib
import importlib
import io
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path
from unittest import mock

import numpy as np
import requests
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PERCEPT_BUILD", ROOT / "build")).resolve()
SAMPLES = ROOT / "tests" / "samples"
KINECT = "525,525,319.5,239.5"
PATIENCE_S = 120


class Daemon:
    def __init__(self, folder, *flags):
        folder.mkdir(exist_ok=True)
        self.log_path = folder / "log"
        self.http = requests.Session()
        self.http.trust_env = False
        command = [BUILD / "perceptd", "--listen", "127.0.0.1:0", "--state-dir", folder / "state", *map(str, flags)]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log)
        wait_until(lambda: "listening on" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = re.search(r"listening on (\S+)", self.log)[1]
        self.port = int(self.url.rpartition(":")[2])

    @property
    def log(self):
        return self.log_path.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """A clean exit is part of every test: the sanitizers report through it."""
        self.http.close()
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
        try:
            assert self.process.wait(PATIENCE_S) in (0, -signal.SIGKILL), self.log
        finally:
            self.process.kill()

    def request(self, method, path, **arguments):
        return self.http.request(method, self.url + path, timeout=PATIENCE_S, **arguments)

    def get(self, path, **arguments):
        return self.request("GET", path, **arguments)

    def put(self, path, **arguments):
        return self.request("PUT", path, **arguments)

    def post_frame(self, path, **fields):
        return self.request("POST", path, files=form_parts(fields))

    def grasps(self, **fields):
        return self.post_frame("/v1/grasps", **fields)

    def segments(self, **fields):
        return self.post_frame("/v1/segments", **fields)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE_S)


def run_program(name, *arguments):
    return subprocess.run([BUILD / name, *map(str, arguments)], capture_output=True, text=True, timeout=900)


def run_recipe(module, *arguments):
    """Runs one of the training package's commands in this process, which spares loading PyTorch each time."""
    with mock.patch("sys.argv", [module, *map(str, arguments)]), contextlib.redirect_stdout(io.StringIO()) as printed:
        importlib.import_module(f"percept_training.{module}").main()
    return printed.getvalue()


def wait_until(condition):
    give_up = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.01)


def listed(value):
    return ",".join(map(str, value)) if isinstance(value, list | tuple | np.ndarray) else str(value)


def form_parts(fields):
    """Bytes go as files, and anything else as a form field."""
    return {
        name: (name, value) if isinstance(value, bytes) else (None, listed(value)) for name, value in fields.items()
    }


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def refused(response, status, *words):
    """Checks a problem document whose detail holds each of the words."""
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status
    assert all(word in problem["detail"] for word in words), problem["detail"]
    return problem


def encoded(picture, kind="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(file, kind, **options)
    return file.getvalue()


def labels_of(answer):
    picture = Image.open(io.BytesIO(base64.b64decode(answer["labels_png"])))
    assert picture.mode == "L"
    return np.asarray(picture)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()

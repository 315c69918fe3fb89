"""What the benchmarks share. Contenders take turns, and a ratio is taken within each round."""

import http.client
import json
import os
import re
import statistics
import time
from pathlib import Path

import numpy as np
import requests

from daemon import KINECT, SAMPLES, form_parts

CORES = sorted(os.sched_getaffinity(0))


def median_ms(action, runs):
    times = []
    for _ in range(runs + 2):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times[2:])


def in_turns(measures, rounds):
    """For each function that gives a figure, its figure in every round."""
    return np.array([[measure() for measure in measures] for _ in range(rounds)]).T


def prepared_form(fields):
    return requests.Request("POST", "http://localhost", files=form_parts(fields)).prepare()


def poster(server, path, **fields):
    """Gives a function that posts the form over a kept-alive connection, and returns the answer."""
    form, connection = prepared_form(fields), http.client.HTTPConnection("127.0.0.1", server.port)

    def post():
        connection.request("POST", path, form.body, form.headers)
        response = connection.getresponse()
        answer = json.loads(response.read())
        assert response.status == 200, answer
        return answer

    return post


def grasp_frame(data):
    """A real 640x480 frame as a JPEG and a 16-bit PNG or, without the datasets, the rendered sample."""
    image, depth = SAMPLES / "table.jpg", SAMPLES / "table-depth.png"
    if data:
        depth = min((data / "cornell").rglob("*d.png"))
        image = depth.with_name(depth.name.replace("d.png", "r.jpg"))
    return {"image": image.read_bytes(), "depth": depth.read_bytes(), "intrinsics": KINECT, "depth_scale": 0.001}


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def report(label, values, unit):
    values = np.atleast_1d(values)
    print(f"{label:64}{np.median(values):9.2f} {unit:4}({min(values):.2f} to {max(values):.2f})", flush=True)

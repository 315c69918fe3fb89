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

from daemon import ROOT, form_parts

CORES = sorted(os.sched_getaffinity(0))
rounds = 3  # --rounds sets it


def median_ms(action, runs, warm_up=1):
    times = []
    for _ in range(warm_up + runs):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times[warm_up:])


def in_turns(measures):
    """For each function that gives a figure, its figure in every round."""
    return np.array([[measure() for measure in measures] for _ in range(rounds)]).T


def prepared_form(fields):
    return requests.Request("POST", "http://localhost", files=form_parts(fields)).prepare()


def poster(server, route, **fields):
    """Gives a function that posts the form over a kept-alive connection, and returns the answer."""
    form, connection = prepared_form(fields), http.client.HTTPConnection("127.0.0.1", server.port)

    def post():
        connection.request("POST", route, form.body, form.headers)
        response = connection.getresponse()
        answer = json.loads(response.read())
        assert response.status == 200, answer
        return answer

    return post


def on_cores(count):
    return "taskset", "--cpu-list", ",".join(map(str, CORES[:count]))


def only_model(folder, name):
    """The flags of a daemon that loads no other."""
    (folder / name).mkdir()
    (folder / name / name).symlink_to(ROOT / "models" / name)
    return "--models", folder / name


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def spread(values, unit=""):
    """The median, with the range in brackets."""
    middle, low, high = np.percentile(values, [50, 0, 100])
    places = 0 if middle >= 100 else 1 if middle >= 10 else 2 if middle >= 0.1 else 3
    text = f"{middle:,.{places}f} {unit}".strip()
    return text if low == high else f"{text} ({low:,.{places}f} to {high:,.{places}f})"


def print_table(rows):
    """As Markdown, each row as soon as it is measured. A row maps the headings to its cells."""
    for index, row in enumerate(rows):
        for cells in [*([row, ["---"] * len(row)] if index == 0 else []), row.values()]:
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()

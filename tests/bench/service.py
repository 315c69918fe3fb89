"""The daemon as a service: a second core, its own cost, viewers, memory, and the usual Python service beside it."""

import contextlib
import functools
import json
import os
import socket
import subprocess
import sys

import numpy as np

import graphs
from daemon import ROOT, Daemon
from every_task import ask_every_task
from timing import CORES, grasp_frame, in_turns, median_ms, peak_mib, poster, report
from traffic import HEALTH, Caller, Viewer, drive, message

ROUNDS, SECONDS, ROBOTS, VIEWERS = 5, 3, 4, 50
WORK = ("decode", "prepare", "network", "select")


def on_cores(count):
    return ("taskset", "--cpu-list", ",".join(map(str, CORES[:count])))


def throughput(port, request, others=()):
    return drive(port, [*(Caller(request) for _ in range(ROBOTS)), *others], SECONDS)


@contextlib.contextmanager
def python_service(graph, workers):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [*on_cores(2), sys.executable, "-m", "uvicorn", "python_service:app", "--log-level=error"]
        command += [f"--fd={listener.fileno()}", f"--workers={workers}", f"--app-dir={ROOT / 'tests/bench'}"]
        environment = os.environ | {"GRASP_GRAPH": str(graph.path)}
        with subprocess.Popen(command, pass_fds=[listener.fileno()], env=environment) as process:
            try:
                yield process.pid, listener.getsockname()[1]
            finally:
                process.terminate()


def time_second_core(one, two, frame, request):
    posts = [poster(daemon, "/v1/grasps", **frame) for daemon in (one, two)]
    slow, fast = in_turns([functools.partial(median_ms, post, 40) for post in posts], 2 * ROUNDS)
    report("a lone grasp request on two cores", fast, "ms")
    report("  its speed over that on one", slow / fast, "x")
    slow, fast = in_turns([functools.partial(throughput, daemon.port, request) for daemon in (one, two)], ROUNDS)
    report("grasps under load on two cores", fast, "/s")
    report("  over those on one", fast / slow, "x")


def share_outside_work(body, whole_ms):
    return 100 * (1 - sum(json.loads(body)["timing_ms"][name] for name in WORK) / whole_ms)


def time_own_cost(one, two, request):
    callers = [Caller(request) for _ in range(ROUNDS)]
    for caller in callers:
        drive(one.port, [caller], 1)
    shares = [
        np.median([share_outside_work(*answer) for answer in zip(c.bodies, c.times_ms, strict=True)]) for c in callers
    ]
    report("of a request as its client times it, what is not the work", shares, "%")
    probes = [Caller(HEALTH, 0.005) for _ in range(ROUNDS)]
    for probe in probes:
        throughput(two.port, request, [probe])
    report("/healthz under load, 99th percentile", [np.percentile(probe.times_ms, 99) for probe in probes], "ms")


def time_viewers(two, request):
    def watched():
        viewers = [Viewer() for _ in range(VIEWERS)]
        rate = throughput(two.port, request, viewers)
        assert min(viewer.events for viewer in viewers) >= 0.85 * rate * SECONDS
        return rate

    alone, shown = in_turns([lambda: throughput(two.port, request), watched], ROUNDS)
    report(f"grasps with {VIEWERS} viewers, over those with none", shown / alone, "x")


def time_python(folder, two, request):
    """Python gets whichever of one process and two is faster in each round, and the memory of one."""
    graph = graphs.shipped(folder, "grasp-resnet", (1, 5, 240, 320))
    with python_service(graph, 1) as (pid, single), python_service(graph, 2) as (_, double):
        for port in (single, double):
            drive(port, [Caller(request)], 6)
        ports = (two.port, single, double)
        ours, *theirs = in_turns([functools.partial(throughput, port, request) for port in ports], ROUNDS)
        report("grasps under load, over the Python service's", ours / np.max(theirs, axis=0), "x")
        report("peak memory with that model alone", peak_mib(two.process.pid), "MiB")
        report("  over the Python service's", peak_mib(two.process.pid) / peak_mib(pid), "x")


def measure_memory(folder, request):
    models = folder / "shipped"
    models.mkdir()
    for manifest in ROOT.glob("models/*/model.json"):
        if manifest.parent.name != "place-vgg16":  # loaded only where someone has pulled it
            (models / manifest.parent.name).symlink_to(manifest.parent)
    with Daemon(folder / "all", "--models", models, wrapper=on_cores(2)) as daemon:
        for _ in range(10):
            ask_every_task(daemon)
        throughput(daemon.port, request)
        report("peak memory with the shipped models loaded and every task used", peak_mib(daemon.process.pid), "MiB")


def run(folder, data):
    frame = grasp_frame(data)
    request = message("/v1/grasps", frame)
    (folder / "models").mkdir()
    (folder / "models/grasp-resnet").symlink_to(ROOT / "models/grasp-resnet")
    with (
        Daemon(folder / "one", "--models", folder / "models", wrapper=on_cores(1)) as one,
        Daemon(folder / "two", "--models", folder / "models", wrapper=on_cores(2)) as two,
    ):
        time_second_core(one, two, frame, request)
        time_own_cost(one, two, request)
        time_python(folder, two, request)
        time_viewers(two, request)
    measure_memory(folder, request)
